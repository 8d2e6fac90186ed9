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
	$(BIN)/python -m compileall -q mainblock crawler pipelines models
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

# mypy cannot follow package-dir, so it is shown the packages as they are installed.
lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	rm -rf build/typed/mainblock && mkdir -p build/typed/mainblock
	cp -Rp mainblock/. crawler pipelines models build/typed/mainblock
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "mainblock needs Python 3.14 or newer; name one with PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[browser,documents]'
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
