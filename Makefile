PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt

.PHONY: run test lint benchmarks

run: .venv/app
	$(BIN)/python app.py $(ARGS)

test: .venv/browser lint
	$(BIN)/python -m pytest -q -n 2 --dist loadfile $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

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

# The system's Chromium if there is one, or if apt can install it; otherwise Playwright's own.
.venv/browser: .venv/tools
	test -n "$$CHROMIUM" || command -v chromium \
		|| { test "$$(id -u)" = 0 && apt-get update -qq && apt-get install -y -qq chromium fonts-noto-cjk; } \
		|| $(BIN)/python -m playwright install --with-deps chromium
	touch $@
