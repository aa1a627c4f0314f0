PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-pandas test-oldest lint bench

demo: .venv/.runtime
	$(BIN)/turkseq demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto

# pandas stays out of the environment, since sqlite-utils would import it in every other test.
test-pandas: .venv/.dev
	$(BIN)/python -m pip install -q --upgrade --no-deps --target .venv/with-pandas pandas
	PYTHONPATH=.venv/with-pandas $(BIN)/pytest -q tests/api/with_pandas

# Every runtime dependency at the lowest version that pyproject.toml allows.
test-oldest: .venv/.dev
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install -q --python .venv-oldest --resolution lowest-direct -e .
	$(BIN)/uv pip install -q --python .venv-oldest -e ".[test]"
	.venv-oldest/bin/pytest -q -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Its own environment, because crowd-kit brings pandas, which would slow sqlite-utils down.
bench: .venv-bench/.ready
	.venv-bench/bin/python -m benchmarks $(NAMES) $(if $(CORPUS),--corpus $(CORPUS))

.venv-bench/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install -q -e ".[bench]"
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	@touch $@ .venv/.runtime
