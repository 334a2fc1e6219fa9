# Every target does its own set-up. It needs Python 3.11 or newer, and neither root nor conda.
PYTHON ?= python3
BIN := .venv/bin
LOCK := envs/locks/workflow.pip.txt
READY := .venv/.ready

.PHONY: run setup test lint test-slow test-local lock

run: $(READY)
	@$(BIN)/safepro run config/starter.yaml

setup: $(READY)

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# Long runs of the workflow. It needs Chromium and LaTeX.
test-slow: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m slow

# Downloads and runs real models.
test-local: $(READY)
	$(BIN)/pytest -m local_models

# After a change to pyproject.toml or envs/*.yaml: make lock ENV=workflow
lock: $(READY)
	$(BIN)/python envs/relock.py $(ENV)

$(READY): $(LOCK) pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "safepro needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	@echo "Installing the pinned packages into .venv/"
	@test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet --disable-pip-version-check "$$(grep '^uv==' $(LOCK))"; }
	@$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --no-deps -r $(LOCK)
	@$(BIN)/uv pip install --quiet --python .venv --no-deps --no-build-isolation -e .
	@touch $@
