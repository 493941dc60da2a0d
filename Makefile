PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PEER := $(BIN:.venv/%=.venv-matchzoo/%)/python

.PHONY: demo test bench check-install

demo: .venv/ready
	$(BIN)/samesense demo

test: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q

check-install: .venv/ready
	$(BIN)/python tests/check_install.py

bench: .venv/ready .venv-matchzoo/ready
	$(if $(DATA),,$(error give the folder that holds bq/, as in: make bench DATA=path/to/data))
	$(BIN)/python benchmarks/against_matchzoo.py --data "$(DATA)" --peer $(PEER)

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# MatchZoo-py pins libraries that no longer install, so it gets an environment of its own.
.venv-matchzoo/ready: constraints.txt
	$(PYTHON) -m venv .venv-matchzoo
	$(PEER) -m pip install --quiet --constraint constraints.txt torch "pandas<4" nltk dill six hyperopt
	$(PEER) -m pip install --quiet --no-deps matchzoo-py==1.1.1
	touch $@
