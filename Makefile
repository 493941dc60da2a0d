PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
MATCHZOO := $(BIN:.venv/%=.venv-matchzoo/%)/python
SBERT := $(BIN:.venv/%=.venv-sbert/%)/python

.PHONY: demo test bench check-light check-install

demo: .venv/installed
	$(BIN)/samesense demo

test: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q

check-light: .venv/ready
	$(BIN)/python tests/check_install.py --light

check-install: .venv/ready
	$(BIN)/python tests/check_install.py

bench: .venv/ready .venv-matchzoo/ready .venv-sbert/ready
	$(if $(DATA),,$(error give the folder that holds the public data sets, as in: make bench DATA=path/to/data))
	$(BIN)/python benchmarks/pretrained.py --data "$(DATA)" --peer $(SBERT) --many
	$(BIN)/python benchmarks/presets.py --data "$(DATA)" --peer $(SBERT)
	$(BIN)/python benchmarks/bench.py --data "$(DATA)" --matchzoo $(MATCHZOO)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/ready: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# MatchZoo-py pins libraries that no longer install, so it gets an environment of its own.
.venv-matchzoo/ready: constraints.txt
	$(PYTHON) -m venv .venv-matchzoo
	$(MATCHZOO) -m pip install --quiet --constraint constraints.txt torch "pandas<4" nltk dill six hyperopt
	$(MATCHZOO) -m pip install --quiet --no-deps matchzoo-py==1.1.1
	touch $@

# Its ONNX and OpenVINO backends need an older transformers than samesense does.
.venv-sbert/ready: constraints.txt
	$(PYTHON) -m venv .venv-sbert
	$(SBERT) -m pip install --quiet --constraint constraints.txt torch "sentence-transformers[onnx,openvino]"
	touch $@
