PYTHON ?= python3
BIN := .venv/bin
CHECK_VERSION := -c 'import sys; sys.exit(sys.version_info < (3, 15) and "RepLab needs Python 3.15 or newer. Name one with PYTHON=.")'

.PHONY: run test lint bench install

run: .venv/installed
	@exec $(BIN)/replab serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --no-install tsc

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

install: .venv/installed-dev

.venv/installed: requirements.txt pyproject.toml
	@$(BIN)/python $(CHECK_VERSION) 2>/dev/null || { $(PYTHON) $(CHECK_VERSION) && $(PYTHON) -m venv --clear .venv; }
	@echo "Installing RepLab's packages into .venv. The first time takes a few minutes."
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
