# Every target makes .venv first. To choose the interpreter: make test PYTHON=python3.13
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin

.PHONY: test test-slow lint demo docs

test: .venv/installed
	$(BIN)/pytest -q -n auto --maxprocesses 8 -m "not slow"

test-slow: .venv/installed-extras .venv/wheels
	$(BIN)/pytest -q -n 2 -m slow

lint: .venv/installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/installed
	@$(BIN)/python examples/demo.py

docs: .venv/installed
	$(BIN)/python -m tools.references
	$(BIN)/python -m tools.promises

.venv/installed: pyproject.toml constraints.txt
	@test -n "$(PYTHON)" || { echo "Atlas needs Python 3.11 or later on PATH." >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@# pip compiles what it copies, and an editable install copies nothing.
	@$(BIN)/python -m compileall -q atlasd miners receipts store verify
	@touch $@

.venv/installed-extras: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,bedrock,dask,google,onnx]'
	@touch $@

# The tests of `--engine mutmut` install it from here, and so need no package index.
.venv/wheels: verify/atlas_verify/polygraph/adapters/mutmut_overlay.py | .venv/installed
	$(BIN)/pip download -q -c constraints.txt --only-binary :all: -d $@ mutmut==3.10.0
	@touch $@
