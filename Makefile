PYTHON ?= python3
BIN := .venv/bin
FOLDERS := model store worker service client cli migrations

.PHONY: demo test lint lock

demo: .venv/installed
	$(BIN)/tggan demo

test: .venv/installed
	$(BIN)/pytest -n 2

# mypy cannot follow the folders' mapping into the tggan namespace, so it reads them through a link.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=.venv/typing $(BIN)/mypy $(FOLDERS:%=-p tggan.%)
	$(BIN)/lint-imports

lock: .venv/installed
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	mkdir -p .venv/typing && ln -sfn ../.. .venv/typing/tggan
	touch $@
