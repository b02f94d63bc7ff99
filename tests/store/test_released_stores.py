"""What any release stored must open in this one."""

import io
import shutil
from importlib.metadata import version

import polars as pl
import pytest

from benchmarks.harness.service import Tggan, eventually
from tests.store.make_store import ARCHIVES

COLUMNS = ["card_id", "pass_type", "origin", "destination", "started_at", "ended_at"]


@pytest.fixture(scope="module", params=sorted(ARCHIVES.glob("*.zip")), ids=lambda path: path.stem)
def service(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(request.param, home)
    with Tggan(home, generate_workers=1) as service:
        eventually(lambda: service.anonymous.get("/readyz").is_success, "the workers to start")
        yield service


def get(service, path, **query):
    return service.owner.get(path, params=query).raise_for_status()


def items(service, collection):
    return get(service, f"/v1/{collection}").json()["items"]


def test_this_release_has_saved_a_store():
    assert (ARCHIVES / f"{version('tggan')}.zip").exists()


def test_its_models_generate_and_have_their_reports(service):
    for model in ("trips@1", "private@1", "adversarial@1"):
        trips = pl.read_csv(
            io.BytesIO(get(service, f"/v1/models/{model}/edges", samples=30).content)
        )
        assert (trips.columns, trips["card_id"].n_unique()) == (COLUMNS, 30)
        assert model in get(service, f"/v1/models/{model}/report", format="html").text


def test_its_models_have_counts_whose_intervals_hold_the_real_total(service):
    real = items(service, "datasets")[0]["edges"]
    for model in ("trips@1", "private@1", "adversarial@1"):
        path = f"/v1/models/{model}/counts"
        eventually(lambda path=path: service.owner.get(path).status_code != 503, "the counts")
        (total,) = get(service, path, format="json").json()
        assert real / 2 < total["low"] <= real <= total["high"] < 2 * real
    refused = service.owner.get("/v1/models/private@1/edges", params={"plausible": True})
    assert (refused.status_code, refused.json()["field"]) == (422, "plausible")


def test_its_stored_result_and_its_forecaster_answer(service):
    (generation,) = items(service, "generations")
    assert len(get(service, generation["links"]["download"]).content) == generation["size"]
    (forecaster,) = items(service, "forecasters")
    assert get(service, f"/v1/forecasters/{forecaster['id']}/links", top=3).json()["links"]


def test_its_dataset_trains_again_and_its_ledger_stands(service):
    (dataset,) = items(service, "datasets")
    for epsilon in (None, 8):
        assert service.wait(service.train(dataset, epsilon=epsilon))["status"] == "succeeded"
    assert len(get(service, "/v1/populations/default").json()["charges"]) == 1
