PYTHON ?= python3
SERVERS ?= $(CURDIR)/.servers
BIN := .venv/bin
FOLDERS := model store worker service client cli migrations

.PHONY: demo test lint lock servers

demo: .venv/installed
	$(BIN)/tggan demo

test: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal

# mypy cannot follow the folders' mapping into the tggan namespace, so it reads them through a link.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=.venv/typing $(BIN)/mypy $(FOLDERS:%=-p tggan.%)
	$(BIN)/lint-imports

# The real servers that some tests need. Without them, those tests are skipped.
servers: $(SERVERS)/bin/postgres
$(SERVERS)/bin/postgres:
	micromamba create --quiet --yes --prefix $(SERVERS) --channel conda-forge \
		postgresql redis-server seaweedfs docker-compose

lock: .venv/installed
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	mkdir -p .venv/typing && ln -sfn ../.. .venv/typing/tggan
	touch $@
