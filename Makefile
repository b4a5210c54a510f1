# Every target sets up what it needs in .venv. Set PYTHON to choose the interpreter.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CARGO := PYO3_PYTHON="$(abspath $(BIN))/python" cargo
NATIVE := --manifest-path native/Cargo.toml
RUST := $(shell find native -name target -prune -o \( -name '*.rs' -o -name Cargo.toml \) -print)
# A quick test of each layer.
CROSS_SECTION := tests/test_readme.py tests/analysis/test_t_values.py tests/attacks/test_merging.py \
	tests/captures/test_experiment.py tests/captures/test_info.py tests/cli/test_dfa_command.py

# rustup installs here without changing the PATH of a shell that is already open.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo install test test-examples test-full test-without-hardware test-with-hardware lint benchmark picture figures reference prerequisites

demo: install
	$(BIN)/leaklab demo

install: $(VENV)/installed

test: $(VENV)/extra-test $(VENV)/peers
	$(CARGO) test $(NATIVE) --release --workspace --exclude leaklab-python
	@sh scripts/prerequisites.sh "$(PYTHON)" test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -ra -n auto --maxprocesses 4 --dist loadfile $(ARGS)

# Every solved lesson from top to bottom, and the examples in the guides.
test-examples: $(VENV)/extra-test $(VENV)/peers
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -ra -n auto --maxprocesses 4 -m examples $(ARGS)

test-full: $(VENV)/extra-test $(VENV)/peers
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -ra -n auto -m full $(ARGS)

# NumPy 2, and really no chipwhisperer package. The next make test brings that back.
test-without-hardware: $(VENV)/extra-test
	rm -f $(VENV)/peers
	$(BIN)/pip uninstall --quiet --yes chipwhisperer
	$(BIN)/python -c 'import numpy; assert numpy.__version__.startswith("2.")'
	$(BIN)/pytest -ra tests/hardware/test_doctor.py -k without_the_package

# The hardware extra as its users get it, which means NumPy 1.26.
test-with-hardware: $(VENV)/hardware/installed
	$(VENV)/hardware/bin/python -c 'import numpy; assert numpy.__version__.startswith("1.26.")'
	$(VENV)/hardware/bin/pytest -ra tests/hardware tests/virtual $(CROSS_SECTION) -k 'not cluster and not scalib'

lint: $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(CARGO) fmt $(NATIVE) --all --check
	$(CARGO) clippy $(NATIVE) --workspace --all-targets -- -D warnings

benchmark: $(VENV)/extra-benchmark
	for file in benchmarks/bench_*.py; do \
		$(BIN)/python -m benchmarks.$$(basename $$file .py) || exit; \
	done

# The README's picture of the demo's report. It needs Chromium.
picture: install
	$(BIN)/leaklab demo --seed 1 -o build/picture
	$(BIN)/python -m scripts.picture build/picture/report.html docs/report.png

# Measures the docs' tables again, or those named in ARGS. All of them take hours.
figures: $(VENV)/extra-test
	$(BIN)/python -m scripts.figures $(ARGS)

# The table of targets and the list of the Python API.
reference: install
	$(BIN)/python -m scripts.reference docs

prerequisites:
	@sh scripts/prerequisites.sh "$(PYTHON)"

$(VENV)/installed: pyproject.toml setup.py $(RUST) | prerequisites
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Building the Rust core and installing; the first time takes a few minutes."
	$(BIN)/pip install --quiet --editable .
	@touch $@

# The tools that exports are tested in. The first two demand conflicting versions of NumPy, yet
# work with either, so they come without their dependencies and the others are named here.
$(VENV)/peers: $(VENV)/installed
	$(BIN)/pip install --quiet configobj ecpy fastdtw libusb1 psutil pyserial tqdm 'trsfile>=2.2'
	$(BIN)/pip install --quiet --no-deps 'chipwhisperer>=6,<7' 'estraces>=1.10,<2'
	@touch $@

# A second environment. It runs the source tree, with the core that the first has built there.
$(VENV)/hardware/installed: $(VENV)/installed
	$(PYTHON) -m venv $(VENV)/hardware
	$(BIN)/python scripts/extra.py core hardware > $@.txt
	$(VENV)/hardware/bin/pip install --quiet --no-compile --requirement $@.txt 'cocotb>=2.1,<3' hypothesis pytest unicorn
	@touch $@

# Only the extra's own packages, so that the core is not built again.
$(VENV)/extra-%: $(VENV)/installed
	$(BIN)/python scripts/extra.py $* > $@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	@touch $@
