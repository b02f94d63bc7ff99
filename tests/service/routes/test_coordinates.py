"""Trips between coordinates, from the upload to a consumer."""

import io
import json

import polars as pl
import pytest
import shapely

from benchmarks.harness.service import answer, eventually
from tests.service.data import one_database
from tggan.model.errors import InputError
from tggan.model.privacy.release.gate import Candidate, check_release
from tggan.model.reading import read
from tggan.model.simulation.scooters import scooter_trips


@one_database
def test_coordinates_with_no_id_are_private_by_row_and_never_not_personal(tggan, owner):
    trips = [
        {
            "start_time": str(each["start_time"]),
            "start_location": {"lat": each["start_lat"], "lng": each["start_lon"]},
            "end_location": {"lat": each["end_lat"], "lng": each["end_lon"]},
        }
        for each in scooter_trips(600, 1, 2).to_dicts()
    ]
    dataset = tggan.upload(json.dumps({"trips": trips}), population="scooters")
    model = tggan.train(dataset)
    name, consumer = tggan.new_key()

    def release(**terms):
        return owner.post(model["links"]["release"], json={"to": [name], **terms})

    assert "Coordinates are personal" in answer(release(basis="not_personal"), 422)["detail"]
    assert "confirm" in answer(release(), 422)["detail"]
    answer(release(unit="row"))
    made = answer(consumer.get(model["links"]["edges"], params={"format": "json"}))
    assert made[0].keys() == trips[0].keys()
    assert made[0]["end_location"] == pytest.approx({"lat": 47.37, "lng": 8.54}, abs=0.3)
    typed = pl.read_parquet(
        io.BytesIO(consumer.get(model["links"]["edges"], params={"format": "parquet"}).content)
    )
    assert typed.columns == list(trips[0])
    answer(consumer.post("/v1/generations", json={"model_id": model["id"], "samples": 1}), 202)
    report = f"/v1/models/{model['id']}/report"
    eventually(lambda: owner.get(report).is_success)
    page = owner.get(report, params={"format": "html"}).text
    assert "Synthetic: map of density" in page
    assert "Synthetic: map of flows" in page


@one_database
def test_a_stored_dataset_takes_further_files_and_zones(idle):
    trips = scooter_trips(50, days=2).sort("start_time")
    dataset = idle.upload(trips.head(150).write_csv())
    later = trips.slice(100).select(trips.columns[::-1]).write_csv()
    answer(idle.owner.post(dataset["links"]["files"], content=later), 201)
    zones = json.dumps({"features": [{"geometry": shapely.box(8, 47, 9, 48).__geo_interface__}]})
    dataset = answer(
        idle.owner.put(dataset["links"]["nodes"], content=zones, params={"public": True})
    )
    assert (dataset["edges"], dataset["nodes_public"]) == (len(trips), True)


@one_database
def test_stations_names_are_released_only_where_people_are_protected(idle):
    dock = pl.when(pl.col("distance_m") % 2 == 0).then(pl.lit("Quay"))
    file = scooter_trips(600, 1, 2).with_columns(start_station=dock, end_station=dock).write_csv()

    def terms(**options):
        asked = {"dataset_id": idle.upload(file, **options)["id"], "dry_run": True}
        return answer(idle.owner.post("/v1/models", json=asked))["privacy"]["release"]

    assert terms()["allowed"] == "no"
    assert terms(attributes="distance_m")["allowed"] == "if_confirmed"
    assert terms(unit="person")["allowed"] == "yes"


def test_a_model_of_real_coordinates_is_never_released(tmp_path):
    scooter_trips(10).drop("vehicle_id").write_csv(tmp_path / "trips")
    with pytest.raises(InputError, match="real coordinates"):
        check_release(Candidate(read(tmp_path / "trips")[0].layout, None), "not_personal", None)
