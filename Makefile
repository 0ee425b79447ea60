PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
READY_TO_RUN := .venv/.installed-local
SMOLVLM := hf:HuggingFaceTB/SmolVLM-256M-Instruct,do_image_splitting=false

.PHONY: setup demo test test-llamacpp lint perf docs reference

setup: $(READY)

INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt

$(READY_TO_RUN): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[local]"
	touch $@

$(READY): $(READY_TO_RUN)
	$(INSTALL) --editable ".[local,dev]"
	@# The tests start many commands. Some libraries ship files that aren't meant to compile.
	$(BIN)/python -m compileall -qq -j 0 src .venv/lib || true
	touch $@

# Bar charts with large text: a family and sizes that this small model can see.
demo: $(READY_TO_RUN)
	$(BIN)/snellen audit eyechart -m $(SMOLVLM) --where family=bar --where size=18,13 \
		--method rank --limit 12 --max-tokens 16 --store snellen-runs/demo
	$(BIN)/snellen report --store snellen-runs/demo -o snellen-runs/demo.html

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-llamacpp: $(READY)
	$(BIN)/pytest -m llamacpp tests/models/served

perf: $(READY)
	$(BIN)/python -m perf.overhead $(FLAGS)
	$(BIN)/python -m perf.photos
	$(BIN)/python -m perf.local
	$(BIN)/python -m perf.generation
	$(BIN)/python -m perf.workers
	$(BIN)/python -m perf.linear
	$(BIN)/python -m perf.scale

READY_FOR_DOCS := .venv/.installed-docs

$(READY_FOR_DOCS): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[docs]"
	touch $@

docs: $(READY_FOR_DOCS)
	$(BIN)/mkdocs build --strict

# Rewrites the pages that are made from the code.
reference: $(READY)
	$(BIN)/python -m tests.reference_pages

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
