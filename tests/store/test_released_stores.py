"""What any release stored must open in this one."""

import io
import shutil
from importlib.metadata import version

import polars as pl
import pytest

from benchmarks.harness.service import Tggan, eventually
from tests.store.make_store import ARCHIVES

COLUMNS = ["card_id", "pass_type", "origin", "destination", "started_at", "ended_at"]


@pytest.fixture(scope="module", params=sorted(path.stem for path in ARCHIVES.glob("*.zip")))
def release(request):
    return request.param


@pytest.fixture(scope="module")
def service(release, tmp_path_factory):
    home = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(ARCHIVES / f"{release}.zip", home)
    with Tggan(home, generate_workers=1) as service:
        eventually(lambda: service.anonymous.get("/readyz").is_success, "the workers to start")
        yield service


def get(service, path, **query):
    return service.owner.get(path, params=query).raise_for_status()


def items(service, collection):
    return get(service, f"/v1/{collection}").json()["items"]


def dataset_named(service, name):
    return next(each for each in items(service, "datasets") if each["name"] == name)


def test_this_release_has_saved_a_store():
    assert (ARCHIVES / f"{version('tggan')}.zip").exists()


def test_its_models_generate_and_have_their_reports(service, release):
    day = [] if release == "0.1.0" else [pl.col("started_at").str.head(10)]  # its ids last a day
    for model in ("trips@1", "private@1", "adversarial@1"):
        trips = pl.read_csv(
            io.BytesIO(get(service, f"/v1/models/{model}/edges", samples=30).content)
        )
        assert (trips.columns, trips.select("card_id", *day).n_unique()) == (COLUMNS, 30)
        assert model in get(service, f"/v1/models/{model}/report", format="html").text


def test_each_kind_of_model_gives_about_as_many_edges_as_its_dataset_has(service):
    real = {dataset["id"]: dataset["edges"] for dataset in items(service, "datasets")}
    for model in items(service, "models"):
        edges = len(get(service, model["links"]["edges"], format="json", seed=0).json())
        assert edges == pytest.approx(real[model["dataset_id"]], rel=0.25)


def test_its_models_have_counts_whose_intervals_hold_the_real_total(service, release):
    real = dataset_named(service, "trips")["edges"]
    for model in ("trips@1", "private@1", "adversarial@1"):
        path = f"/v1/models/{model}/counts"
        eventually(lambda path=path: service.owner.get(path).status_code != 503, "the counts")
        (total,) = get(service, path, format="json").json()
        assert real / 2 < total["low"] <= real <= total["high"] < 2 * real
    varied = service.owner.get("/v1/models/private@1/edges", params={"plausible": True})
    if release == "0.1.0":
        assert (varied.status_code, varied.json()["field"]) == (422, "plausible")
    else:
        assert varied.text.partition("\n")[0].strip().split(",") == COLUMNS


def test_its_stored_result_and_its_forecasters_answer(service):
    (generation,) = items(service, "generations")
    assert len(get(service, generation["links"]["download"]).content) == generation["size"]
    paths = [f"/v1/forecasters/{each['id']}/links" for each in items(service, "forecasters")]
    assert {len(get(service, path, top=3).json()["links"]) for path in paths} == {3}


def test_its_dataset_trains_again_and_its_ledger_stands(service):
    dataset = dataset_named(service, "trips")
    for epsilon in (None, 8):
        assert service.wait(service.train(dataset, epsilon=epsilon))["status"] == "succeeded"
    assert len(get(service, "/v1/populations/default").json()["charges"]) == 1
