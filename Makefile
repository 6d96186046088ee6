# Every target sets up what it needs. Only Python, Rust and make must be installed.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PEERS ?= .venv-peers

.PHONY: demo test lint build peers test-peers bench

demo: build
	$(BIN)/graphgauge demo

test: build $(VENV)/dev-tools lint
	cargo test --profile quick --lib
	$(BIN)/pytest -n auto

lint: build $(VENV)/dev-tools
	cargo fmt --check
	cargo clippy --profile quick --all-targets --all-features -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest graphgauge._core

build: $(BIN)/maturin
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked

$(BIN)/maturin:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "maturin>=1.9.4,<2"

$(VENV)/dev-tools: pyproject.toml | build
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked --extras dev
	touch $@
