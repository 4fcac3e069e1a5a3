PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt
APT := test "$$(id -u)" = 0 && apt-get update -qq && apt-get install -y -qq

.PHONY: run test lint benchmarks

run: .venv/app
	$(BIN)/python app.py $(ARGS)

test: .venv/browser lint
	npm test --silent
	$(BIN)/python -m pytest -q -n 2 --dist loadfile $(ARGS)

lint: .venv/tools node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run lint --silent

benchmarks: .venv/browser
	$(INSTALL) -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ARGS)

.venv/app: requirements.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -r requirements.txt
	touch $@

.venv/tools: .venv/app requirements-dev.txt
	$(INSTALL) -r requirements-dev.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	command -v npm || { $(APT) nodejs npm; } || { echo "The page's checks need Node.js 18 or later."; exit 1; }
	npm ci --no-audit --no-fund

# The system's Chromium if there is one, or if apt can install it; otherwise Playwright's own.
.venv/browser: .venv/tools
	test -n "$$CHROMIUM" || command -v chromium \
		|| { $(APT) chromium fonts-noto-cjk; } \
		|| $(BIN)/python -m playwright install --with-deps chromium
	command -v firefox-esr || command -v firefox || { $(APT) --no-install-recommends firefox-esr; } || echo "Without Firefox, its test skips."
	touch $@
