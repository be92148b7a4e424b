PYTHON ?= python3
WORKSPACE ?= demo
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 2 --dist worksteal
# Python compiles a module when it is first imported, and most never are.
PIP := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
# Where this is set, every command and test would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo ui cluster test test-shared test-long lint docs bench bench-scale

demo: .venv/.product ## Simulate a school year and build everything from it
	$(BIN)/rt-platform demo $(WORKSPACE)

ui: .venv/.product ## Open the demo in the Dagster UI
	test -f $(WORKSPACE)/policy.toml || $(BIN)/rt-platform simulate $(WORKSPACE)
	$(BIN)/rt-platform ui -w $(WORKSPACE)

cluster: .venv/.cluster ## Postgres, Redis and two workers for the demo, until Ctrl-C
	test -f $(WORKSPACE)/policy.toml || $(BIN)/rt-platform simulate $(WORKSPACE)
	exec $(BIN)/rt-platform cluster -w $(WORKSPACE)

test: .venv/.dev ## The tests that need no outside data and are quick
	$(PYTEST)

test-shared: .venv/.dev ## The tests on the public data sets in ../shared/data
	$(PYTEST) -m 'shared and not long'

test-long: .venv/.dev ## Large fits, repeated kills, the daemon, the cluster and a second Python
	$(PYTEST) -m 'long$(if $(wildcard ../shared/data),, and not shared)'

# mypy and import-linter see the package as it is installed, with its four folders as one.
lint: .venv/.dev ## ruff, mypy and the import contracts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --target build/installed .
	cd build/installed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p rt_platform
	cd build/installed && PYTHONPATH=. ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

docs: .venv/.product ## Write the generated pages of the manual
	$(BIN)/python docs/generate.py

bench: .venv/.bench ## Each model's speed, beside PyMC with nutpie. LITERAL=1 adds the literal J1
	$(BIN)/python -m benchmarks.sampler_speed $(if $(LITERAL),--literal)

bench-scale: .venv/.product ## Each stage's CPU and memory, from the pilot's size to a hundredfold
	$(BIN)/python -m benchmarks.scale

.venv/.created:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed.")'
	$(PYTHON) -m venv .venv
	touch $@

.venv/.product: pyproject.toml constraints.txt | .venv/.created
	@echo "Installing rt-platform into .venv"
	$(PIP) --editable .
	touch $@

.venv/.cluster .venv/.bench: .venv/.%: .venv/.product
	$(PIP) --editable '.[$*]'
	touch $@

# Playwright drives the Chromium on PATH; without one, it fetches its own.
.venv/.dev: .venv/.product
	$(PIP) --editable '.[dev,cluster]'
	command -v chromium >/dev/null || $(BIN)/playwright install chromium
	touch $@
