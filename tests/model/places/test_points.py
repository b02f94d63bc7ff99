"""Models of trips between coordinates, from the file's bytes to the rows of a download."""

import json

import numpy as np
import polars as pl
import pytest
import shapely
from scipy.spatial import KDTree

from tests.model.privacy.riders import tables_of
from tggan.model.core import cells
from tggan.model.core.geo import km_between, to_xyz
from tggan.model.errors import InputError
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.places.legs import STEPS
from tggan.model.preparation import prepare
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.accounting.shortfall import nameable_nodes
from tggan.model.reading import read, read_nodes
from tggan.model.simulation.scooters import CENTRE, DETOUR, STAYS, scooter_trips
from tggan.model.synthesizer import Synthesizer
from tggan.model.time import restyle
from tggan.model.training import train, train_privately

TRIPS = scooter_trips(2500, days=2, trips_a_day=3)
QUICK = TrainingOptions(seed=0), MarginalsOptions(max_steps=6)


@pytest.fixture(scope="module")
def dataset_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("trips") / "file"

    def dataset_of(trips, zones=None, public=True, **options):
        trips.write_csv(path)
        dataset = read(path, ReadOptions(**options))[0]
        if zones is None:
            return dataset
        features = [
            {
                "properties": {"shape_area": str(shape.area), "kind": "ward", "community": name},
                "geometry": shape.__geo_interface__,
            }
            for name, shape in zones.items()
        ]
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return read_nodes(path, dataset, public)

    return dataset_of


def download(model):
    model = Synthesizer.from_bytes(model.to_bytes())
    rows = model.all_rows(Plan(model.schema, GenerationOptions(0)))
    return restyle(rows, model.schema.layout).with_columns(pl.col("^.*_time$").str.to_datetime())


def ends(trips, side):
    return trips.select(f"{side}_lat", f"{side}_lon").to_numpy()


def km(trips):
    return km_between(ends(trips, "start"), ends(trips, "end"))


def hours(trips):
    return (trips["end_time"] - trips["start_time"]).dt.total_seconds().to_numpy() / 3600


@pytest.fixture(scope="module")
def made(dataset_of):
    return download(train_privately(tables_of(dataset_of(TRIPS), "vehicle").marginals, *QUICK))


def test_private_trips_are_where_people_go_and_never_at_a_real_point(made):
    assert made.columns == TRIPS.columns
    assert len(made) == pytest.approx(len(TRIPS), rel=0.05)
    real = KDTree(to_xyz(np.vstack([ends(TRIPS, "start"), ends(TRIPS, "end")])))
    away = real.query(to_xyz(np.vstack([ends(made, "start"), ends(made, "end")])))[0]
    assert away.min() > 0
    assert (away > 0.4).mean() < 0.02


def test_distance_duration_and_the_distance_column_agree(made):
    levels = [0.1, 0.5, 0.9]
    one_class = 2 ** (1 / STEPS) - 1  # speeds are counted no more finely
    for figure, rel in ((km, 0.15), (lambda trips: km(trips) / hours(trips), one_class)):
        real = np.quantile(figure(TRIPS), levels)
        assert np.quantile(figure(made), levels) == pytest.approx(real, rel=rel)
    detour = made["distance_m"].to_numpy() / 1000 / km(made).clip(1e-6)
    assert np.quantile(detour, levels) == pytest.approx(DETOUR, rel=0.1)
    assert made["distance_m"].dtype == pl.Int64


def test_a_wanderers_detour_is_not_given_to_a_trip_that_has_no_time_for_it(dataset_of):
    wanders = pl.int_range(pl.len()) % 12 == 0
    trips = TRIPS.head(1500).with_columns(
        end_lat=pl.when(wanders).then(pl.col("start_lat") + 0.0006).otherwise("end_lat"),
        end_lon=pl.when(wanders).then("start_lon").otherwise("end_lon"),
    )
    made = download(train(*prepare(dataset_of(trips)), *QUICK))
    real, drawn = (each["distance_m"].to_numpy() / hours(each) for each in (trips, made))
    assert np.quantile(drawn, 0.99) < 2 * real.max()
    assert made["distance_m"].mean() == pytest.approx(trips["distance_m"].mean(), rel=0.15)


def test_a_vehicle_starts_where_it_was_left_as_often_as_in_the_data(made):
    stays = pl.col("start_lat") == pl.col("end_lat").shift().over("vehicle_id")
    assert made.sort("start_time").select(stays.mean()).item() == pytest.approx(STAYS, abs=0.07)


@pytest.mark.parametrize(
    ("unit", "cell_metres", "finest"), [("vehicle", 50, 9), ("person", None, 10), ("row", 900, 8)]
)
def test_cells_are_finer_where_many_go_down_to_the_floor(dataset_of, unit, cell_metres, finest):
    busy, thin = scooter_trips(1500, 1, 1, 1, km=0.6), scooter_trips(300, 1, 1, 1, km=12)
    alone = busy.head(1).with_columns(pl.col("^.*_lat$") + 0.2, vehicle_id=9000)
    thin = thin.with_columns(pl.col("vehicle_id") + 5000)
    dataset = dataset_of(
        pl.concat([busy, thin, alone], how="vertical_relaxed"), cell_metres=cell_metres
    )
    chosen = np.array(tables_of(dataset, unit).marginals.binning.schema.places.cells)
    away, resolution = km_between(cells.centres(chosen), CENTRE), cells.resolutions(chosen)
    assert resolution[away < 2].max() == finest
    assert resolution[away > 5].max() < 9
    assert km_between(cells.centres(chosen), ends(alone, "start")).min() > 5


def test_rows_with_a_station_keep_one_and_the_others_have_none(dataset_of):
    trips = TRIPS.head(6000).drop("vehicle_id", "distance_m")
    docked = pl.int_range(pl.len()) % 3 > 0
    for side in ("start", "end"):
        lat, lon = (pl.col(f"{side}_{axis}") for axis in ("lat", "lon"))
        trips = trips.with_columns(
            *(pl.when(docked).then(each.round(2)).otherwise(each) for each in (lat, lon)),
            pl.when(docked)
            .then(pl.format("Dock {} {}", lat.round(2), lon.round(2)))
            .alias(f"{side}_station_name"),
        )
    trips = trips.with_columns(bike=pl.when(docked).then(pl.lit("classic")).otherwise(pl.lit("e")))
    trips[0, "start_station_name"] = "Only once"
    made = download(train_privately(tables_of(dataset_of(trips), "row").marginals, *QUICK))
    assert made.columns == trips.columns
    shares = dict(made.group_by("bike").agg(pl.col("end_station_name").is_not_null().mean()).rows())
    assert shares["classic"] > 0.85 > 0.05 > shares["e"]
    at = made.drop_nulls("start_station_name").cast({"start_station_name": pl.String})
    assert at.n_unique(["start_lat", "start_lon"]) == at["start_station_name"].n_unique() > 10
    named = at["start_station_name"].str.split(" ").list.slice(1).cast(pl.Array(pl.Float64, 2))
    assert km_between(named.to_numpy(), ends(at, "start")).min() > 0
    assert np.median(km_between(named.to_numpy(), ends(at, "start"))) < 0.3


def test_an_owners_zones_take_the_place_of_the_grid(dataset_of):
    lat, lon = CENTRE
    north = shapely.Polygon([(lon - 0.1, lat + 0.02), (lon + 0.1, lat + 0.02), (lon, lat + 0.15)])
    zones = {"North": north, "South": shapely.box(lon - 0.15, lat - 0.1, lon + 0.15, lat)}
    empty = {"Lake": shapely.box(lon + 1, lat, lon + 1.1, lat + 0.1)}
    model = train(*prepare(dataset_of(TRIPS.head(1000), zones | empty)), *QUICK)
    assert model.schema.nodes.names == list(zones)
    points = shapely.points(ends(download(model), "end")[:, ::-1])
    assert shapely.dwithin(shapely.union_all([*zones.values()]), points, 1e-6).all()

    def refusal(zones, public, unit):
        dataset = dataset_of(TRIPS.head(100), zones, public)
        with pytest.raises(InputError) as caught:
            nameable_nodes(dataset, PrivateRequest(unit, 3.0, 1e-6), np.arange(100))
        return str(caught.value)

    lane = {"Lane": shapely.box(lon, lat, lon + 0.1, lat + 0.001)}
    assert '250 m, but these are: "Lane"' in refusal(zones | lane, True, "vehicle")
    assert "as public" in refusal(zones, False, "person")
