import os
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import delete, select, text, update
from sqlalchemy.exc import IntegrityError

from tests.stores import add_trips, files_in, opened, settings_at
from tggan.store.backend.migrate import migrate
from tggan.store.errors import UnavailableError
from tggan.store.records import events
from tggan.store.tables import EventRow, InstallationRow, Row

# Each waits for the word, so that all of them start in the same moment.
MIGRATE = """
from tggan.store.backend.migrate import Store, migrate
from tggan.store.settings import Settings
print(flush=True)
input()
migrate(Store(Settings()))
"""


def test_the_migrations_make_exactly_the_tables(store):
    with store.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Row.metadata) == []


def test_several_processes_can_migrate_at_once(tmp_path, database_url):
    environment = settings_at(tmp_path / "home", database_url=database_url).as_environment()
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", MIGRATE],
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for _ in range(3)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        os.write(process.stdin.fileno(), b"\n")
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]
    with opened(tmp_path / "home", database_url=database_url) as store, store.read() as db:
        installation = db.scalars(select(InstallationRow.id)).one()
        assert files_in(store, "") == [f"installations/{installation}"]


def test_a_storage_without_the_databases_files_is_refused(tmp_path):
    with opened(tmp_path) as store:
        add_trips(store)
    elsewhere = opened(tmp_path, storage_url=str(tmp_path / "other"))
    with pytest.raises(UnavailableError, match="same TGGAN_STORAGE_URL"), elsewhere:
        pass


def test_a_database_from_a_later_release_is_refused(store):
    with store.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UnavailableError, match="later release"):
        migrate(store)


@pytest.mark.parametrize("change", [update(EventRow).values(actor="nobody"), delete(EventRow)])
def test_the_database_refuses_to_change_an_event(store, change):
    with store.write() as db:
        events.record(db, "owner", "key.created", "analysts")
    with pytest.raises(IntegrityError, match="append-only"), store.write() as db:
        db.execute(change)
