PYTHON ?= python3
VENV ?= .venv
OUT ?= build/generated
# More flags for `mmagen generate`, such as ARGS='--target sm_90a'.
ARGS ?=

BIN := $(VENV)/bin
PTXAS_WHEELS := nvidia-cuda-nvcc==13.5.37 nvidia-cuda-nvcc-cu12==12.9.86
DEBIAN_PACKAGES := llvm-22 llvm-22-dev llvm-22-tools g++ git

.PHONY: generate test sweep lint tools clean

generate: $(VENV)/.has-run
	$(BIN)/mmagen generate -o $(OUT) $(ARGS)

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -n auto

# Every form on every (target, PTX version) pair.
sweep: $(VENV)/.has-test
	MMAGEN_REQUIRE_TOOLS=1 $(BIN)/python -m pytest -n auto -m sweep

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# ptxas goes under .tools. LLVM comes from apt, unless MMAGEN_LLVM_BIN names another LLVM 22.
tools: $(VENV)/.has-run
	@set -e; for wheel in $(PTXAS_WHEELS); do \
	  folder=.tools/ptxas-$${wheel##*==}; \
	  [ -d $$folder ] || $(BIN)/python -m pip install --quiet --no-deps --target $$folder $$wheel; \
	done
	@set -e; if [ -z "$$MMAGEN_LLVM_BIN" ] && ! dpkg -s $(DEBIAN_PACKAGES) >/dev/null 2>&1; then \
	  sudo=$$([ $$(id -u) = 0 ] || echo sudo); \
	  $$sudo apt-get update -qq; \
	  $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $(DEBIAN_PACKAGES); \
	fi

clean:
	rm -rf build dist

$(VENV)/.has-run: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-lint: $(VENV)/.has-%: $(VENV)/.has-run
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
