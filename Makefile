PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
KERNEL := $(wildcard simkit/engine/*.py simkit/running/*.py simkit/clock/grid.py simkit/*/loops/*.py)
MODEL ?= $(filter-out models/_%,$(wildcard models/*.py))

.PHONY: report test lint docs gallery bench clean

# Runs every model in models/, or MODEL=models/x.py, and writes reports/index.html.
report: $(VENV)/.simkit
	$(BIN)/simkit report $(MODEL) $(ARGS)

test: $(VENV)/.development
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Builds the manual afresh as a site. A broken link, or a page that the navigation lacks, fails it.
docs: $(VENV)/.docs
	rm -rf build/docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/docs
	@echo "Open build/docs/index.html"

# Draws the pictures of docs/gallery.md again.
gallery: $(VENV)/.simkit
	$(BIN)/python docs/draw_gallery.py $(ARGS)

bench: $(VENV)/.development
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) build dist *.egg-info simkit/*.so simkit/*/*.so simkit/*/*/*.so

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "simkit needs Python 3.11 or later, and $(PYTHON) is %d.%d. Name a newer one: make report PYTHON=python3.12" % sys.version_info[:2])'
	$(PYTHON) -m venv --clear $(VENV)

# Installing compiles the kernel, so an edit to that installs again.
$(VENV)/.simkit: pyproject.toml setup.py $(KERNEL) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.development: pyproject.toml setup.py $(KERNEL) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ $(VENV)/.simkit

$(VENV)/.docs: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[docs]'
	touch $@ $(VENV)/.simkit
