# Every target sets up its virtual environment first. PYTHON must be version 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0
# Each worker would otherwise start a thread per core.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'

.PHONY: lab demo test test-slow test-pytorch lint book bench

lab: .venv/.ready
	@echo 'To use mfrl in another terminal, first run: source .venv/bin/activate'
	$(BIN)/mfrl lab

demo: .venv/.ready
	$(BIN)/python -m examples.term build/demo

test: .venv/.ready-dev
	$(PYTEST) -m "not slow"

test-slow: .venv/.ready-dev
	$(PYTEST) -m slow

# PyTorch is large, and only this test needs it.
test-pytorch: .venv/.ready-dev
	$(BIN)/python -m pip install -q $(TORCH)
	$(BIN)/pytest -q tests/library/test_pytorch.py

lint: .venv/.ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

book: .venv/.ready-book
	$(BIN)/mfrl book build/book $(BOOK_OPTIONS)

bench: .venv-peers/.ready
	.venv-peers/bin/python -m benchmarks $(TOPICS)

# A .venv that an old Python or a failed try left behind is made again.
.venv/.usable:
	@if ! { $(BIN)/python $(NEW_ENOUGH) && $(BIN)/python -m pip --version; } >/dev/null 2>&1; then \
		$(PYTHON) $(NEW_ENOUGH) || { \
			echo "$(PYTHON) is not Python 3.11 or later. Name one, as in: make lab PYTHON=python3.12"; \
			exit 1; }; \
		$(PYTHON) -m venv --clear .venv; \
	fi
	@touch $@

.venv/.ready: pyproject.toml | .venv/.usable
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.ready-%: pyproject.toml | .venv/.usable
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@

# The peers are large, so they live apart. PyTorch goes in first, so that none picks its version.
.venv-peers/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install -q $(TORCH)
	.venv-peers/bin/python -m pip install -q -e '.[dev,peers]'
	touch $@
