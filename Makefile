# Everything installs into .venv, apart from tmux.
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
REAL_AGENTS := tests/support/real

.PHONY: run demo test lint bench lock tmux agents

run: tmux .venv/.runtime
	$(BIN)/sentinel-supervisor start

demo: tmux .venv/.runtime
	$(BIN)/sentinel demo

test: tmux .venv/.development agents
	$(BIN)/pytest --numprocesses 3

lint: .venv/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cd .typing && ../$(BIN)/lint-imports --config ../pyproject.toml --no-cache

bench: tmux .venv/.development
	$(BIN)/python -m tests.benchmarks.speed

# Needs uv. It keeps the versions that are locked; pass UPGRADE=--upgrade to move them.
lock:
	uv pip compile --quiet --universal --generate-hashes --no-header --python-version 3.11 $(UPGRADE) \
		pyproject.toml -o requirements.lock
	uv pip compile --quiet --universal --generate-hashes --no-header --python-version 3.11 $(UPGRADE) \
		pyproject.toml --extra dev -c requirements.lock -o requirements-dev.lock

tmux:
	@sh deploy/need-tmux.sh

agents:
	@npm install --prefix $(REAL_AGENTS) --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel error \
		|| echo "Claude Code and Codex could not be installed with npm, so the tests that drive them will skip."

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Sentinel needs Python 3.11 or later." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml requirements.lock | $(BIN)/pip
	$(PIP) --require-hashes -r requirements.lock
	$(PIP) --no-deps --editable .
	@touch $@

.venv/.development: requirements-dev.lock .venv/.runtime
	$(PIP) --require-hashes -r requirements-dev.lock
	@touch $@
