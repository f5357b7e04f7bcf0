PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow test-quick lint

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@

$(VENV)/linters: $(VENV)/installed
	$(BIN)/pip install --quiet --editable ".[lint]"
	touch $@

demo: $(VENV)/installed
	$(BIN)/jmx train

test: $(VENV)/installed
	$(BIN)/pytest -q -n auto --maxprocesses 8 -m "not slow"

test-slow: $(VENV)/installed
	$(BIN)/pytest -q -n auto --maxprocesses 8 -m slow

# The parts that lean hardest on JAX, for a second version of it.
test-quick: $(VENV)/installed
	$(BIN)/pytest -q -n auto --maxprocesses 8 -m "not slow" tests/engine tests/ndarray \
		tests/symbols tests/gluon/test_training_loop.py tests/gluon/test_functional.py tests/training/test_kvstore.py

lint: $(VENV)/linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
