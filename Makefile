# make run                            crawl the bundled example into pages.jsonl
# make run URL=https://example.com/   crawl your own site; ARGS="-a max_pages=50" adds options
# make test                           run the tests; ARGS="-k kills" adds options for pytest
# make lint                           check style and types

PYTHON ?= python3
BIN := .venv/bin
# Through the environment, so that neither make nor the shell reads a URL's $, & or quotes.
export START_URL := $(value URL)
unexport URL

.PHONY: run test lint

run: .venv/installed
ifdef URL
	$(BIN)/mainblock crawl site -a "url=$$START_URL" -O pages.jsonl $(ARGS)
else
	$(BIN)/python examples/crawl_example.py -O pages.jsonl $(ARGS)
endif

# The tests start mainblock hundreds of times, so it gets its bytecode even where Python is told to write none.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q mainblock.py crawler pipelines models
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mainblock needs Python 3.11 or newer; name one with PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
