PYTHON ?= python3
VENV ?= .venv
LOWEST ?= $(VENV)/lowest
BIN := $(VENV)/bin
# The tests use every core already.
test test-quick: export OPENBLAS_NUM_THREADS = 1

.PHONY: install run test test-quick test-programs test-lowest lint benchmark browser pictures pins

install: $(VENV)/.installed

run: $(VENV)/.installed
	$(BIN)/pathforge-dashboard $(if $(PROJECT),"$(PROJECT)") $(ARGS)

test: $(VENV)/.installed-dev browser
	$(BIN)/pytest -n auto $(ARGS)

test-quick: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --ignore tests/browser -m "not slow and not programs" $(ARGS)

# Exports, in the programs that they are for. As root on Debian, those are installed first.
test-programs: $(VENV)/.installed-dev browser
	@command -v pdflatex && command -v soffice && command -v pdftotext \
	|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends poppler-utils \
	texlive-latex-recommended cm-super-minimal libreoffice-calc-nogui libreoffice-writer-nogui; }
	$(BIN)/pytest -m programs $(ARGS)

# The same tests on the oldest versions that are declared. The test tools are the newest that fit.
test-lowest: $(VENV)/.installed-dev browser
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[dask,figures,slides]"
	$(BIN)/uv pip install --quiet --python $(LOWEST) --editable ".[dev]"
	$(LOWEST)/bin/pytest -n auto $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.installed-dev browser
	$(BIN)/python -m benchmarks $(ARGS)

# Retake the manual's pictures from the demo.
pictures: $(VENV)/.installed-dev browser
	$(BIN)/python -m tests.manual_pictures

# Pin the newest versions that the ranges allow.
pins:
	$(PYTHON) -m venv --clear $(VENV)/pins
	$(VENV)/pins/bin/pip install --quiet --editable ".[dev]"
	$(VENV)/pins/bin/pip freeze --exclude-editable > constraints.txt

# The system's Chromium if there is one, else Debian's (as root), else Playwright's own.
browser: $(VENV)/.installed-dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[figures,slides]"
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@ $(VENV)/.installed
