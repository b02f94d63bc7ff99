"""What counts as an outage, on real databases and a real disk."""

import psycopg
import pytest
from sqlalchemy import select, text
from sqlalchemy.exc import DBAPIError

from tests.stores import opened
from tggan.store import health
from tggan.store.errors import DatabaseDownError
from tggan.store.queue import jobs
from tggan.store.tables import JobRow


@pytest.mark.parametrize(
    "mistake",
    [
        text("SELECT FROM WHERE"),
        text("SELECT absent FROM jobs"),
        text(f"SELECT {', '.join(['1'] * 3000)}"),
        select(JobRow).where(JobRow.id.in_(["job"] * 70_000), text("absent")),
    ],
    ids=["syntax", "name", "the server's limit", "the driver's limit"],
)
def test_a_wrong_statement_is_no_outage(store, mistake):
    with pytest.raises(DBAPIError), store.write() as db:
        db.execute(mistake)


def test_a_wrong_name_of_a_file_is_no_outage(tmp_path):
    with opened(tmp_path) as store, pytest.raises(RuntimeError, match="invalid"):
        store.files.put("a" * 300, b"")


def test_a_read_only_database_is_an_outage_until_new_connections_can_write(tmp_path, postgres):
    url = postgres.new_database()

    def read_only(value):
        name = url.rpartition("/")[2]
        with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")

    def add_job():
        with store.write() as db:
            jobs.add(db, "train", "model")

    with opened(tmp_path, database_url=url) as store:
        for call in (add_job, lambda: health.ping_database(store)):
            read_only("on")
            store.engine.dispose()
            with store.read() as db:
                assert db.now()
            read_only("off")  # the pool still has its connection to the standby
            with pytest.raises(DatabaseDownError, match="read-only"):
                call()
            call()


def test_no_statement_is_prepared_since_a_pooler_may_change_the_session(tmp_path, postgres):
    with opened(tmp_path, database_url=postgres.new_database()) as store, store.write() as db:
        for _ in range(10):
            db.now()
        assert db.scalar(text("SELECT count(*) FROM pg_prepared_statements")) == 0
