"""The steps of docs/deploy.md, as they are written there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness.servers import SEARCH_PATH, program
from tests.stores import add_model, fresh, open_stream, opened, read_stream, settings_at, trained
from tggan.store import sweep
from tggan.store.records import datasets
from tggan.worker.runtime.worker import Worker

PAGE = Path(__file__).parents[2] / "docs" / "deploy.md"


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
        (store.settings.home / "owner.key").write_text("secret")
        follow(f"Back up: {mode}", folder, old)
    shutil.rmtree(folder / "old")
    follow(f"Restore: {mode}", folder, new)
    with opened(**new) as store:
        sweep.remove_orphans(store)
        restored = fresh(store, model)
        assert read_stream(open_stream(store, restored), Worker(store, "tester")) == edges
        Worker(store, "tester").work_once("train")
        assert fresh(store, waiting).status == "succeeded"


def test_a_running_embedded_service_can_be_backed_up_and_restored(tmp_path):
    old, new = ({"home": tmp_path / place} for place in ("old", "new"))
    back_up_lose_and_restore(tmp_path, "embedded", old, new)
    assert (tmp_path / "new" / "owner.key").read_text() == "secret"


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
