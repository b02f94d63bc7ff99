PYTHON ?= python3
SERVERS ?= $(CURDIR)/.servers
BIN := .venv/bin
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
CPU_TORCH := $(shell grep '^torch==' constraints.txt)+cpu
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
PROJECT := -c constraints.txt -e '.[dev]'
# With USE_UV=true, uv is tried first. It is several times as quick, but reads none of pip's settings.
WITH_UV := $(INSTALL) uv==0.14.0 && $(BIN)/uv pip install --quiet --python $(BIN)/python $(PROJECT)
CREATE := micromamba create --quiet --yes --channel conda-forge --prefix
# One more than two cores, since tests often wait for a server. tests/scheduling.py groups them.
TEST_PROCESSES ?= 3
FOLDERS := model store worker service client cli migrations

.PHONY: demo test lint lock servers

demo: .venv/installed
	$(BIN)/tggan demo

test: .venv/installed
	$(BIN)/pytest -n $(TEST_PROCESSES) --dist loadgroup --no-loadscope-reorder

# mypy cannot follow the folders' mapping into the tggan namespace, so it reads them through a link.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=.venv/typing $(BIN)/mypy $(FOLDERS:%=-p tggan.%)
	$(BIN)/lint-imports

# The real servers that some tests need. Without them, those tests are skipped.
servers: $(SERVERS)/bin/postgres $(SERVERS)/bin/old-sqlite3
$(SERVERS)/bin/postgres:
	$(CREATE) $(SERVERS) postgresql redis-server seaweedfs docker-compose

# As on RHEL 9. The tests put its library in place of Python's own.
$(SERVERS)/bin/old-sqlite3: | $(SERVERS)/bin/postgres
	$(CREATE) $(SERVERS)/old-sqlite --no-deps sqlite=3.34
	ln -sf ../old-sqlite/bin/sqlite3 $@

lock: .venv/installed
	$(BIN)/pip freeze --exclude-editable --exclude uv | sed 's/+cpu$$//' > constraints.txt

# On Linux, PyPI's torch brings gigabytes of CUDA. With no GPU, its CPU build comes first: from
# pip's own sources if they have it, or else from PyTorch's index.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi --list-gpus > /dev/null 2>&1; then \
		$(INSTALL) --no-deps $(CPU_TORCH) 2> /dev/null \
		|| $(INSTALL) --no-deps --retries 1 --index-url $(TORCH_INDEX) $(CPU_TORCH) \
		|| echo "The CPU build of torch is out of reach, so PyPI's larger one follows."; \
	fi
	$(if $(USE_UV),$(WITH_UV) ||) $(INSTALL) $(PROJECT)
	mkdir -p .venv/typing && ln -sfn ../.. .venv/typing/tggan
	touch $@
