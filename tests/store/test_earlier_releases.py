"""Releases that version 0.1.0 made stand, and the owner sees those that would now be stopped."""

import json
import shutil
import sqlite3
from contextlib import closing

from sqlalchemy import select

from tests.store.make_store import ARCHIVES
from tggan.store.backend.database import Store
from tggan.store.backend.migrate import migrate
from tggan.store.records import ledger, releases
from tggan.store.settings import Settings
from tggan.store.tables import ModelRow, ReleaseRow


def findings(home, person):
    """Of the stored private model, as if it were released and its person column had this name."""
    shutil.unpack_archive(ARCHIVES / "0.1.0.zip", home)
    for schema in home.rglob("schema.json"):
        schema.write_text(schema.read_text().replace("card_id", person))
    with closing(sqlite3.connect(next(home.glob("*.db")))) as old, old:
        old.execute("DELETE FROM releases")
        old.execute(
            "INSERT INTO releases (model_id, basis, statement, released_by, created_at) "
            "SELECT id, 'differential_privacy', '{}', 'owner', 0 FROM models WHERE name = 'private'"
        )
        old.execute(
            "INSERT INTO events (actor, action, subject, details, created_at) "
            "SELECT 'owner', 'model.released', id, ?, 0 FROM models WHERE name = 'trips'",
            [json.dumps({"to": ["planning"], "basis": "not_personal"})],
        )
    with closing(Store(Settings(home=home))) as store:
        migrate(store)
        with store.read() as db:
            model = db.scalar(select(ModelRow).join(ReleaseRow))
            return releases.warning(db, model), ledger.view(db, "default")


def test_a_release_of_drivers_stands_with_a_warning_and_one_of_riders_has_none(tmp_path):
    warning, _ = findings(tmp_path / "drivers", "driver_id")
    assert "would be stopped today" in warning
    assert 'one driver in column "driver_id"' in warning
    warning, kept = findings(tmp_path / "riders", "card_id")
    assert warning is None
    assert [each.model for each in kept.releases_without_privacy] == ["trips@1"]
