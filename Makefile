# Each target sets up what it needs in .venv, given Python 3.11 or later, Rust and make.

PYTHON ?= python3
BIN := .venv/bin
RUST := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
export VIRTUAL_ENV := $(CURDIR)/.venv

.PHONY: demo test test-long lint docs bench accuracy tables

demo: .venv/built
	$(BIN)/python examples/demo.py

test: .venv/built .venv/has-test
	cargo test --locked --release -p priory-core
	$(BIN)/pytest -n auto

# Accuracy on fresh cases, 1e8 draws of each variate, and simulation-based calibration.
test-long: .venv/built .venv/has-test
	$(BIN)/pytest -n auto -m long

lint: .venv/built .venv/has-test .venv/has-lint
	cargo fmt --all --check
	PYO3_PYTHON=$(VIRTUAL_ENV)/bin/python cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml priory._core

docs: .venv/built .venv/has-docs
	$(BIN)/mkdocs build --strict

# Peers get one thread, and OpenBLAS its own choice of kernels.
bench: .venv/built .venv/has-test .venv/has-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/python benchmarks/run.py $(ONLY)

accuracy: .venv/built .venv/has-test
	$(BIN)/python tests/accuracy.py

tables: .venv/has-test
	$(BIN)/python rust/core/src/simd/generate_tables.py > rust/core/src/simd/tables.rs
	cargo fmt --all

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1" "maturin>=1.9,<2"
	touch $@

.venv/has-%: pyproject.toml .venv/created
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

.venv/built: $(RUST) pyproject.toml .venv/created
	$(BIN)/maturin develop --release --locked
	touch $@
