# Every target sets up what it needs. Only Python, Rust and make must be installed.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python
# The other tools and the oldest libraries live in environments of their own, and import
# graphgauge from this folder.
PEERS ?= .venv-peers
OLDEST := .venv-oldest
FROM_HERE := PYTHONPATH=$(abspath python)
PYTEST := -m pytest -n auto --dist worksteal
OLDEST_PYTHON := $(shell sed -n 's/^requires-python = ">=\(.*\)"/\1/p' pyproject.toml)
# Every script in benches/, except the one that needs graph-tool.
SCRIPTS := $(basename $(notdir $(shell grep -l __main__ benches/*.py)))
BENCHES ?= $(filter-out sbm_agreement,$(SCRIPTS))

LINTED_CARGO := RUSTC_WORKSPACE_WRAPPER=$(abspath $(VENV))/clippy-driver cargo --quiet
# Clippy gets its own copies of the bindings' crates. maturin's would be rebuilt without its
# settings, and the core after them.
BINDINGS := pyo3-ffi pyo3 numpy

export UV_SYSTEM_CERTS := 1
# uv leaves bytecode to the first import, and the tests start many interpreters.
unexport PYTHONDONTWRITEBYTECODE
# Each core already has a process of tests, so more threads would only spin.
test-python test-peers test-oldest: export OMP_NUM_THREADS := 1
# Huge pages spare the Rust compiler nine in ten of its page faults.
ifneq ($(wildcard /sys/kernel/mm/transparent_hugepage),)
export MALLOC_CONF ?= thp:always
endif
# Python's lints run beside the build, and Rust's beside pytest.
# Cargo must not take this count of jobs for its own.
MAKEFLAGS += --jobs=2
unexport MAKEFLAGS

.PHONY: demo build test lint lint-rust lint-python test-rust test-python test-peers test-oldest \
	test-install bench check-aarch64

demo: build
	$(BIN)/graphgauge demo

build: $(VENV)/ready
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked --uv

test: lint test-rust test-python

lint: lint-python lint-rust build
	$(BIN)/python -m mypy.stubtest --mypy-config-file tools/stubtest.ini graphgauge._core

# mypy takes the time in which the build can use only one core.
lint-python: $(VENV)/dev-tools
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	nice $(BIN)/mypy
	$(FROM_HERE) $(BIN)/lint-imports --no-cache

lint-rust: build $(VENV)/clippy-driver
	cargo clippy --version && cargo fmt --version || rustup component add clippy rustfmt
	cargo fmt --check
	PYO3_BUILD_EXTENSION_MODULE=1 $(LINTED_CARGO) rustc --release --locked --all-features \
		--crate-type rlib $(BINDINGS:%=--config profile.release.package.%.opt-level=0)
	$(LINTED_CARGO) test --release --locked --no-run

test-rust: lint-rust
	$(LINTED_CARGO) test --release --locked

test-python: build $(VENV)/dev-tools
	$(BIN)/python $(PYTEST)

test-peers: build $(PEERS)/ready
	$(FROM_HERE) $(PEERS)/bin/python $(PYTEST) tests/peers

test-oldest: build $(OLDEST)/ready
	$(FROM_HERE) $(OLDEST)/bin/python $(PYTEST)

test-install: build $(VENV)/dev-tools
	rm -rf dist
	$(BIN)/maturin build --release --locked --interpreter $(abspath $(BIN))/python --out dist
	$(BIN)/maturin sdist --out dist
	$(BIN)/pytest tests/release

bench: build $(PEERS)/ready
	for name in $(BENCHES); do $(FROM_HERE) $(PEERS)/bin/python benches/$$name.py || exit; done

check-aarch64:
	rustup target add aarch64-unknown-linux-gnu
	cargo check --locked --all-features --target aarch64-unknown-linux-gnu

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

# In a source distribution, no file is executable.
$(VENV)/clippy-driver: tools/clippy-driver | $(BIN)/uv
	install -m 755 $< $@

$(VENV)/ready: pyproject.toml | $(BIN)/uv
	$(INSTALL) $(BIN)/python -r pyproject.toml "maturin>=1.9.4,<2"
	touch $@

# These get their bytecode during the build, and not in every process of pytest at once.
LARGE_IMPORTS := distributed, hypothesis, matplotlib.figure, networkx, \
	pandas, polars, scipy.stats, sklearn.metrics
$(VENV)/dev-tools: $(VENV)/ready
	$(INSTALL) $(BIN)/python -r pyproject.toml --all-extras --group test --group lint
	nice $(BIN)/python -c "import $(LARGE_IMPORTS)"
	touch $@

# PyPI's torch brings several GB of CUDA, so conda-forge's CPU build is used where it can be.
$(PEERS)/ready: benches/requirements.txt | $(BIN)/uv
	test -x $(PEERS)/bin/python || if command -v micromamba; \
		then micromamba create -qy -p $(abspath $(PEERS)) -c conda-forge python=3.11 pytorch-cpu; \
		else $(PYTHON) -m venv $(PEERS); fi
	$(INSTALL) $(PEERS)/bin/python -r $<
	touch $@

$(OLDEST)/ready: pyproject.toml | $(BIN)/uv
	rm -rf $(OLDEST)
	if command -v micromamba; \
		then micromamba create -qy -p $(abspath $(OLDEST)) -c conda-forge python=$(OLDEST_PYTHON); \
		else $(BIN)/uv venv --python $(OLDEST_PYTHON) $(OLDEST); fi
	$(INSTALL) $(OLDEST)/bin/python --resolution lowest-direct --only-binary :all: \
		-r pyproject.toml --all-extras --group test
	touch $@
