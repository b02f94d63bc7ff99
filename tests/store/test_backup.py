"""The steps of docs/deploy.md, as they are written there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness.servers import SEARCH_PATH, program
from tests.stores import (
    add_model,
    add_stored,
    drain,
    fresh,
    open_stream,
    opened,
    read_stream,
    settings_at,
    trained,
)
from tggan.service.app import create_app
from tggan.store import sweep
from tggan.store.records import datasets
from tggan.worker.runtime.worker import Worker

PAGE = Path(__file__).parents[2] / "docs" / "deploy.md"
SECRET = "secret" * 6


def follow(title, folder, settings):
    (steps,) = re.findall(rf"```sh\n# {title}\n(.*?)```", PAGE.read_text(), re.DOTALL)
    given = settings_at(**settings).as_environment()
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{SEARCH_PATH}"}
    subprocess.run(["sh", "-ec", steps], cwd=folder, env=os.environ | given | path, check=True)


def back_up_lose_and_restore(folder, mode, old, new):
    with opened(**old) as store:
        model = trained(store)
        with store.read() as db:
            waiting = add_model(store, datasets.get(db, model.dataset_id))
        edges = read_stream(open_stream(store, model), Worker(store, "tester"))
        finished = add_stored(store, model, samples=5)
        drain(store, "generate")
        begun, queued = (add_stored(store, model, samples=5) for _ in range(2))
        Worker(store, "tester").make_chunk(begun.id)
        sweep.fail_lost_results(store)
        assert [fresh(store, each).status for each in (finished, begun)] == ["succeeded", "running"]
        (store.settings.home / "owner.key").write_text(SECRET)
        follow(f"Back up: {mode}", folder, old)
    shutil.rmtree(folder / "old")
    follow(f"Restore: {mode}", folder, new)
    with opened(**new) as store:
        create_app(store)
        for lost in (fresh(store, finished), fresh(store, begun)):
            assert (lost.status, lost.size, lost.job.status) == ("failed", None, "failed")
            assert "restore" in lost.job.error
        sweep.remove_orphans(store)
        drain(store, "generate")
        assert fresh(store, queued).status == "succeeded"
        restored = fresh(store, model)
        assert read_stream(open_stream(store, restored), Worker(store, "tester")) == edges
        Worker(store, "tester").work_once("train")
        assert fresh(store, waiting).status == "succeeded"


def test_a_running_embedded_service_can_be_backed_up_and_restored(tmp_path):
    old, new = ({"home": tmp_path / place} for place in ("old", "new"))
    back_up_lose_and_restore(tmp_path, "embedded", old, new)
    assert (tmp_path / "new" / "owner.key").read_text() == SECRET


def test_postgres_and_its_files_can_be_backed_up_and_restored(tmp_path, postgres):
    program("pg_dump")
    old, new = (
        {
            "home": tmp_path / place,
            "database_url": postgres.new_database(),
            "storage_url": str(tmp_path / place / "shared"),
        }
        for place in ("old", "new")
    )
    back_up_lose_and_restore(tmp_path, "Postgres", old, new)
