"""What any release stored must open in this one."""

import io
import shutil
from importlib.metadata import version

import polars as pl
import pytest
from fastapi.testclient import TestClient

from tests.store.make_store import ARCHIVES
from tests.stores import open_stream, opened, read_stream
from tggan.service.app import create_app
from tggan.store import models
from tggan.worker.worker import Worker

COLUMNS = ["card_id", "pass_type", "origin", "destination", "started_at", "ended_at"]


def test_this_release_has_saved_a_store():
    assert (ARCHIVES / f"{version('tggan')}.zip").exists()


@pytest.fixture(params=sorted(ARCHIVES.glob("*.zip")), ids=lambda archive: archive.stem)
def released(request, tmp_path):
    """The store, and its owner."""
    shutil.unpack_archive(request.param, tmp_path)
    with opened(tmp_path) as store, TestClient(create_app(store.settings)) as owner:
        owner.headers["Authorization"] = f"Bearer {(tmp_path / 'owner.key').read_text().strip()}"
        yield store, owner


def items(owner, collection):
    return owner.get(f"/v1/{collection}").raise_for_status().json()["items"]


def test_all_that_it_holds_can_be_used(released):
    store, owner = released
    assert {model["name"] for model in items(owner, "models")} == {
        "trips",
        "private",
        "adversarial",
    }
    for listed in items(owner, "models"):
        with store.read() as db:
            model = models.get(db, listed["id"])
        content = read_stream(open_stream(store, model, samples=30), Worker(store, "tester"))
        trips = pl.read_csv(io.BytesIO(content))
        assert (trips.columns, trips["card_id"].n_unique()) == (COLUMNS, 30)
        assert owner.get(listed["links"]["report"], params={"format": "html"}).status_code == 200
    (generation,) = items(owner, "generations")
    assert len(owner.get(generation["links"]["download"]).content) == generation["size"]
    (forecaster,) = items(owner, "forecasters")
    assert owner.get(f"/v1/forecasters/{forecaster['id']}/links?top=3").json()["links"]


def test_its_dataset_trains_again_from_the_tables_that_were_paid_for(released):
    store, owner = released
    (dataset,) = items(owner, "datasets")
    request = {"dataset_id": dataset["id"], "epsilon": 8, "options": {"max_steps": 2}}
    model = owner.post("/v1/models", json=request).raise_for_status().json()
    Worker(store, "tester").look("train")
    assert owner.get(model["links"]["job"]).json()["status"] == "succeeded"
    assert len(owner.get("/v1/populations/default").json()["charges"]) == 1
