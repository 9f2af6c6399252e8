PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# uv, where there is one, installs several times as fast as pip.
INSTALL ?= $(if $(shell command -v uv),uv pip install --python $(BIN)/python,$(BIN)/pip install --no-compile) --quiet
GLTF_VALIDATOR := .tools/npm/node_modules/gltf-validator

.PHONY: demo dev gallery lint test warm

demo: $(VENV)/.installed
	$(BIN)/fogtown generate demo -o out

gallery: $(VENV)/.installed
	$(BIN)/python docs/make_gallery.py

dev: $(VENV)/.dev-installed $(if $(shell command -v npm),$(GLTF_VALIDATOR))

test: warm
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -ra

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Compile the kernels and build the demo's city once, so that the test processes do not each do it.
warm: dev
	$(BIN)/python -c "from pycontrol import Simulation; \
	Simulation(seed=7, outputs=['objects', 'flow', 'normals', 'semantic'], camera={'width': 64, 'height': 36}).capture().fog(99).image"

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev-installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(GLTF_VALIDATOR):
	npm install --silent --prefix .tools/npm gltf-validator@2.0.0-dev.3.10
