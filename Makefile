# Every target sets up what it needs. Only Python, Rust and make must be installed.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
DEVELOP := VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked
# The other tools live in an environment of their own, and import graphgauge from this folder.
PEERS ?= .venv-peers
BESIDE_PEERS := PYTHONPATH=$(abspath python) $(PEERS)/bin/python
BENCHES ?= generators graph_statistics labelled molecules molecule_kernels validity reading scale links splits negatives paths ranking temporal compat_graphs compat_links calibration link_calibration

.PHONY: demo test lint build test-peers bench check-aarch64

demo: build
	$(BIN)/graphgauge demo

test: lint
	cargo test --release --locked
	$(BIN)/pytest -n auto

lint: build $(VENV)/dev-tools
	cargo clippy --version && cargo fmt --version || rustup component add clippy rustfmt
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m mypy.stubtest graphgauge._core

build: $(BIN)/maturin
	$(DEVELOP)

test-peers: build $(PEERS)/ready
	$(BESIDE_PEERS) -m pytest tests/peers

bench: build $(PEERS)/ready
	for name in $(BENCHES); do $(BESIDE_PEERS) benches/$$name.py || exit; done

check-aarch64:
	rustup target add aarch64-unknown-linux-gnu
	cargo check --locked --all-features --target aarch64-unknown-linux-gnu

$(BIN)/maturin:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "maturin>=1.9.4,<2"

$(VENV)/dev-tools: pyproject.toml | build
	$(DEVELOP) --extras dev
	touch $@

# PyPI's torch brings several GB of CUDA, so conda-forge's CPU build is used where it can be.
$(PEERS)/ready: benches/requirements.txt
	test -x $(PEERS)/bin/python || if command -v micromamba; \
		then micromamba create -y -p $(abspath $(PEERS)) -c conda-forge python=3.11 pytorch-cpu pip; \
		else $(PYTHON) -m venv $(PEERS); fi
	$(PEERS)/bin/python -m pip install -r $<
	touch $@
