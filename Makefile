PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check
PINNED := $(PIP) --quiet -c constraints.txt
CPU_TORCH ?= https://download.pytorch.org/whl/cpu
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
	$(PINNED) -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("This needs Python 3.10 or later." if sys.version_info < (3, 10) else 0)'
	@test "$$($(PYTHON) -c 'import platform as p; print(p.system(), p.machine())')" != "Darwin x86_64" \
		|| { echo "PyTorch no longer has a build for Intel Macs, nor for an Intel Python on a newer Mac."; exit 1; }
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

# Any versions that work. On Linux, the usual torch brings gigabytes of CUDA, which only an NVIDIA card can use.
.venv/app: requirements.txt | $(BIN)/python
	@if test "$$(uname)" = Linux && ! nvidia-smi >/dev/null 2>&1; then \
		$(PIP) --retries 1 --index-url $(CPU_TORCH) "$$(grep ^torch requirements.txt)" \
			|| echo "The CPU build of torch could not be had, so the usual one is installed."; \
	fi
	$(PIP) -r requirements.txt
	touch $@

# The exact versions that the tests were run with.
.venv/tools: requirements.txt requirements-dev.txt constraints.txt | $(BIN)/python
	$(PINNED) -r requirements-dev.txt
	touch .venv/app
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
