import os

import pytest
from sqlalchemy import select, update

from tests.stores import add_stored, add_trips, drain, files_in, open_stream, opened, trained
from tggan.store import sweep
from tggan.store.errors import GenerationError
from tggan.store.records import releases
from tggan.store.tables import GenerationRow, KeyRow


def make_old(folder):
    for path in folder.rglob("*"):
        os.utime(path, (1, 1))


def test_results_and_forgotten_streams_expire(store):
    model = trained(store)
    result, stream = add_stored(store, model), open_stream(store, model)
    drain(store, "generate")
    sweep.expire(store)
    assert len(store.files.folders("generations")) == 2
    with store.write() as db:
        db.execute(update(GenerationRow).values(expires_at=1))
    with store.read() as db:
        visible = select(GenerationRow).where(releases.generations_of(KeyRow(role="owner")))
        assert db.scalar(visible.filter_by(id=result.id)) is None
    sweep.expire(store)
    assert files_in(store, "generations") == []
    with pytest.raises(GenerationError):
        stream.poll()


def test_only_files_that_no_row_names_are_removed(store):
    model = trained(store)
    add_stored(store, model)
    open_stream(store, model)
    drain(store, "generate")
    needed = files_in(store, "")
    for kind in sweep.OWNERS:
        store.files.put(f"{kind}/orphan/file", b"x")
    (store.settings.scratch() / "upload").write_bytes(b"x")
    half_written = store.settings.home / "files" / "datasets" / "killed" / "rows#1"
    half_written.parent.mkdir()
    half_written.touch()
    make_old(store.settings.home)
    store.files.put("datasets/arriving/file", b"x")
    sweep.remove_orphans(store)
    assert files_in(store, "") == sorted([*needed, "datasets/arriving/file"])
    assert not half_written.exists()
    assert list(store.settings.scratch().iterdir()) == []


def test_databases_that_share_a_storage_never_sweep_each_others_files(tmp_path):
    storage = str(tmp_path / "storage")
    with (
        opened(tmp_path / "first", storage_url=storage) as first,
        opened(tmp_path / "second", storage_url=storage) as second,
    ):
        add_trips(first)
        add_trips(second)
        make_old(tmp_path / "storage")
        sweep.remove_orphans(first)
        sweep.remove_orphans(second)
        assert len(first.files.folders("datasets")) == 2
