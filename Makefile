# Every target does its own set-up. It needs Python 3.11 or newer, and neither root nor conda.
PYTHON ?= python3
BIN := .venv/bin
LOCK := envs/locks/workflow.pip.txt
READY := .venv/.ready

.PHONY: run example setup setup-slurm test lint test-compat test-slow test-long test-local test-containers test-office test-builders test-scaffolds test-cluster bench docs lock

run: $(READY)
	@$(BIN)/safepro run config/starter.yaml

# Rebuilds the tables and the report of a real `make run` from its pack, with no model. Unpacking never replaces
# a file, so if example/ holds an older pack or an edited config, this pack gets a folder inside it.
EXAMPLE ?= example
UNPACK = "$(CURDIR)/$(BIN)/safepro" unpack "$(CURDIR)/data/example.zip"
example: $(READY)
	@mkdir -p "$(EXAMPLE)"
	@cd "$(EXAMPLE)" && if ! $(UNPACK) 2>/dev/null; then \
		own=pack-$$(cksum < "$(CURDIR)/data/example.zip" | cut -d ' ' -f 1); \
		echo "What $(EXAMPLE)/ holds is left as it is. This example goes into $(EXAMPLE)/$$own/."; \
		mkdir -p $$own && cd $$own && $(UNPACK); \
	fi && "$(CURDIR)/$(BIN)/safepro" run config.yaml

setup: $(READY)

setup-slurm: $(READY)
	$(BIN)/uv pip install --quiet --python .venv --no-deps -r envs/locks/slurm.pip.txt

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# Builds each release from git history, into .venv/releases/. One process, since the tests share its results.
test-compat: $(READY)
	$(BIN)/pytest -m compat tests/compat

# Long runs of the workflow. It needs Chromium, Firefox and LaTeX.
test-slow: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m "slow and not long"

# The longest runs and simulations, which do not fit into CI. Run them before a release.
test-long: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m long

# Downloads and runs real models.
test-local: $(READY)
	$(BIN)/pytest -m local_models

# Needs Apptainer and Podman. docs/sandbox.md says how they are found.
test-containers: $(READY)
	$(BIN)/pytest -m "containers and not office"

# Builds the office environment, so it needs mmdebstrap or another of its builders.
test-office: $(READY)
	$(BIN)/pytest -m "office and not containers" tests/office

# The office environment on every back end, and each builder. As root, with .ci/containers and mmdebstrap.
test-builders: $(READY)
	$(BIN)/pytest -m "office and containers" tests/office

# Installs agent programs and MCP servers from their makers' packages.
test-scaffolds: $(READY)
	$(BIN)/pytest -m scaffolds

# Starts a one-node SLURM on loopback, as root. The plugin gets a folder of its own, away from other runs.
test-cluster: $(READY)
	$(BIN)/uv pip install --quiet --python .venv --no-deps --target .venv/slurm -r envs/locks/slurm.pip.txt
	PYTHONPATH="$(CURDIR)/.venv/slurm" $(BIN)/pytest -m cluster

# safepro against Inspect AI. With no network: make bench MIRROR=path. The longest case: make bench CASES=scale
MIRROR ?= $(wildcard ../shared/mirror)
bench: $(READY)
	$(BIN)/python bench/speed $(if $(MIRROR),--mirror "$(MIRROR)") $(if $(CASES),--cases $(CASES))

# After a change to the config's schema or to the rules.
docs: $(READY)
	$(BIN)/python docs/generate.py

# After a change to pyproject.toml or envs/*.yaml: make lock ENV=workflow
lock: $(READY)
	$(BIN)/python envs/relock.py $(ENV)

$(READY): $(LOCK) pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "safepro needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	@echo "Installing the pinned packages into .venv/"
	@test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet --disable-pip-version-check "$$(grep '^uv==' $(LOCK))"; }
	@$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --no-deps -r $(LOCK)
	@$(BIN)/uv pip install --quiet --python .venv --no-deps --no-build-isolation -e .
	@$(BIN)/python -m compileall -q src
	@touch $@
