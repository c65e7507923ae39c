PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Without cached bytecode, each server that a test starts would compile the bot again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-all lint serve bench docs lock install

demo: $(INSTALLED)  ## Watch the bot work on a built-in sample
	$(BIN)/disablebot demo $(ARGS)

test: $(INSTALLED)  ## In CI, this runs the slow tests too
	$(PYTEST) $(if $(CI),,-m "not slow") $(ARGS)

test-all: $(INSTALLED)
	$(PYTEST) $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict bot
	$(BIN)/lint-imports

serve: $(INSTALLED)
	$(BIN)/disablebot serve $(ARGS)

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ARGS)

docs: $(INSTALLED)  ## Write the references that are made from the code
	$(BIN)/python -m tests.references

lock:  ## Needs uv
	uv pip compile --universal --python-version 3.11 --extra dev --no-header --no-annotate -o requirements.lock pyproject.toml

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	touch $@
