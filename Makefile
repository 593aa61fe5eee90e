PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TOOLS := $(abspath .tools)
# uv compiles nothing as it installs. Without cached bytecode, every start compiles torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install java tools demo test lint chaos bench docs policy

install: $(VENV)/installed

# uv installs torch several times faster than pip.
$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "zonetide needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[dev]'
	touch $@

# As root on Debian or Ubuntu this installs Java. Elsewhere it names the command that does.
java: install
	@$(BIN)/python -m zonetide.java 2>/dev/null || { \
		[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null \
			&& apt-get update -qq && apt-get install -qq -y default-jre-headless; \
		$(BIN)/python -m zonetide.java; }

# What the browser and deployment tests need. Without these they are skipped.
tools: $(TOOLS)/bin/kustomize
	@command -v chromium >/dev/null || { apt-get update -qq && apt-get install -qq -y chromium; }

$(TOOLS)/bin/kustomize:
	micromamba create --quiet --yes --prefix $(TOOLS) --channel conda-forge \
		etcd kubernetes-client kubernetes-server kustomize prometheus

demo: java
	$(BIN)/zonetide demo

test: java
	PATH="$$PATH:$(TOOLS)/bin" $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

chaos: java
	$(BIN)/python -m tests.chaos.storm

bench: java
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[dev,bench]'
	$(BIN)/python -m benchmarks.speed $(PARTS)

docs: install
	$(BIN)/python -m docs.options

# Rebuilds the policy that the package ships.
policy: install
	$(BIN)/zonetide train --cold --seed 0 --passes 4 --out zonetide/pretrained.safetensors
