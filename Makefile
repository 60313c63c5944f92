PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

JOBS ?= 2
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal

# Many containers set this. Every process that the tests start would then compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint soak wheel whole-job bench screenshots label-studio takeover trl

demo: .venv/has-product
	@$(BIN)/crewlabel demo

test: .venv/has-dev
	$(PYTEST) -m "not slow"

test-slow: .venv/has-dev
	$(PYTEST) -m slow

soak: .venv/has-dev
	$(BIN)/pytest --rounds 167 --numprocesses 2 -rP tests/faults/test_under_load.py
	$(BIN)/pytest --rounds 50 tests/web/test_fuzzing.py
	$(BIN)/pytest --rounds 25 --numprocesses 2 tests/sequences

wheel: .venv/has-dev
	$(BIN)/python scripts/check_install.py

label-studio: .venv/has-dev
	$(BIN)/python scripts/check_label_studio.py
	$(BIN)/python benchmarks/beside_label_studio.py

takeover: .venv/has-dev
	$(BIN)/python scripts/check_takeover.py

trl: .venv/has-product .venv-torch/has-peers
	.venv-torch/bin/python scripts/check_trl.py $(BIN)/crewlabel

lint: .venv/has-dev node_modules/has-tsc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/tsc

screenshots: .venv/has-dev
	$(BIN)/python scripts/screenshots.py

whole-job: .venv-bench/has-peers .venv-torch/has-peers
	.venv-bench/bin/python benchmarks/whole_job.py --jobs $(JOBS)

bench: .venv-bench/has-peers .venv-torch/has-peers
	@failed=0; for script in "whole_job.py --jobs $(JOBS)" \
		"accuracy.py --jobs $(JOBS)" votes_only.py crowds.py corrections.py pools.py machines.py default_machine.py judging.py cleaning.py \
		classifier.py drift.py onnx_file.py predict_route.py additions_cost.py changed_labels.py \
		"intervals.py --jobs $(JOBS)" agreement.py \
		"certificates.py --jobs $(JOBS)" certificates_after_changes.py \
		simulated.py speed.py \
		"careless.py --jobs $(JOBS)" audits.py stopping.py "claims.py --jobs $(JOBS)" exports.py importing.py scale.py \
		keeping_up.py ten_million.py wide_crowds.py busy_machine.py \
		languages_and_sound.py changing_classes.py idle_projects.py cal_over_http.py solver.py; do \
		.venv-bench/bin/python benchmarks/$$script || failed=1; done; exit $$failed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "crewlabel needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/has-product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/has-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/has-product

node_modules/has-tsc: package.json
	@command -v npm >/dev/null || { echo "Checking the pages' scripts needs Node.js: apt-get install npm" >&2; exit 1; }
	npm install --loglevel error --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

.venv-bench/has-peers: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		--requirement benchmarks/requirements.txt --editable '.[clips,postgres]'
	@touch $@

.venv-torch/has-peers: benchmarks/requirements-torch.txt
	$(PYTHON) -m venv .venv-torch
	.venv-torch/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
