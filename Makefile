PYTHON ?= python3
BIN := .venv/bin
WRONG_PYTHON := LMF Lab needs Python 3.11 to 3.14, and this is %d.%d. Try: make run PYTHON=python3.12
# Python compiles each module when it is first imported. Without that cache, every test server
# would take three times as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test programs lint docs

run: .venv/installed
	$(BIN)/lmf

test:
	$(MAKE) --no-print-directory -j 2 lint programs
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

programs:
	tests/install-programs.sh

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/metric_reference.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; found = sys.version_info[:2]; \
	(3, 11) <= found <= (3, 14) or sys.exit("$(WRONG_PYTHON)" % found)'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q --no-compile -e ".[dev]"
	touch $@ .venv/installed
