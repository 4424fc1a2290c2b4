# `make run ARGS="--tier ci -n 2"` passes flags on. TORCH picks the build for a new environment.
PYTHON ?= python3
TORCH ?= torch==2.13.0
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.ready

.PHONY: run test lint schemas

ifeq ($(shell uname),Darwin)
# The newest release that the lists in xfail/ cover.
run: TORCH = torch==2.14.1
endif

run: $(READY)
	@$(BIN)/mpsdiff run --out reports/latest.jsonl $(ARGS); code=$$?; \
	if [ $$code -le 1 ]; then $(BIN)/mpsdiff report reports/latest.jsonl --out reports/latest || code=$$?; fi; \
	exit $$code

test: $(READY)
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mpsdiff lint

schemas: $(READY)
	$(BIN)/python schemas/update.py

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "mpsdiff needs Python 3.10 or newer: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -c 'import torch' 2>/dev/null || $(BIN)/pip install --quiet '$(TORCH)'
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
