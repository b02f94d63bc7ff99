import pytest

from tggan.store.backend.database import Store
from tggan.store.backend.migrate import migrate
from tggan.store.records import keys
from tggan.store.settings import Settings


@pytest.fixture
def start(database, tmp_path):
    """Starts on a new database or the last one, and gives the file's key if that works."""
    stores = []

    def start(url=None):
        if url or not stores:
            stores.append(Store(Settings(home=tmp_path, database_url=url or database())))
        migrate(stores[-1])
        keys.provide_owner_key(stores[-1])
        secret = (tmp_path / "owner.key").read_text().strip()
        with stores[-1].read() as db:
            return keys.authenticate(db, secret) and secret

    yield start
    for store in stores:
        store.close()


def test_emptying_the_file_asks_for_a_new_owner_key(start, tmp_path):
    first = start()
    assert start() == first
    (tmp_path / "owner.key").write_text("")
    assert start() not in (None, first)


def test_moving_to_another_database_keeps_the_key_of_the_first(start, tmp_path):
    first = start()
    assert first
    assert start(f"sqlite:///{tmp_path}/other.db") == first


def test_a_guessable_key_in_the_file_is_never_adopted(start, tmp_path):
    (tmp_path / "owner.key").write_text("password")
    assert start() not in (None, "password")
