"""A public table of nodes must not be the trips."""

import polars as pl
import pytest

from tggan.model.errors import InputError
from tggan.model.options.reading import NodeColumns, ReadOptions
from tggan.model.reading import read, read_nodes
from tggan.model.reading.edge_list import read_upload

ROW = pl.int_range(pl.len())
TRIPS = pl.DataFrame({"row": range(200)}).select(
    card_id=pl.format("c{}", ROW % 50),
    origin=pl.format("s{}", ROW % 20),
    destination=pl.format("s{}", (ROW * 7 + 1) % 20),
    started_at=(pl.datetime(2024, 5, 6) + pl.duration(minutes=37 * ROW)).dt.to_string("%F %T"),
)
FIRSTS = TRIPS.head(20)
STOPS = pl.DataFrame({"stop": [f"s{n}" for n in range(60)], "lat": 52.5, "opened": "2024-05-06"})
UNIX = pl.col("started_at").str.to_datetime().dt.epoch("s")


@pytest.fixture(scope="module")
def attach(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    TRIPS.write_csv(folder / "trips.csv")
    dataset, _ = read(folder / "trips.csv")

    def attach(table, **columns):
        table.write_csv(folder / "nodes.csv")
        return read_nodes(folder / "nodes.csv", dataset, True, NodeColumns(**columns))

    return attach


@pytest.mark.parametrize(
    ("table", "sign"),
    [
        (TRIPS, 'column "card_id"'),
        (FIRSTS.drop("card_id"), 'column "started_at"'),
        (FIRSTS.select("origin", customer_no="card_id"), 'column "customer_no"'),
        (TRIPS.select(a="origin", b="card_id"), "200 rows for 20 nodes"),
        (FIRSTS.select("origin", "destination"), "a source and a target"),
        (FIRSTS.select(a="origin", b="card_id", c="started_at"), "the edges' times"),
        (FIRSTS.select(a="origin", c=UNIX), "the edges' times"),
    ],
)
def test_trips_are_refused_under_any_names(attach, table, sign):
    with pytest.raises(InputError, match=sign):
        attach(table)


def test_unused_stops_and_a_few_repeats_are_normal(attach):
    assert len(attach(pl.concat([STOPS, STOPS.head(25)])).nodes) == 60


def test_the_answer_says_which_columns_gave_names_and_coordinates(attach):
    table = STOPS.select("stop", **{"Station Name": pl.format("At {}", "stop")}, N="lat", E=13.4)
    assert attach(table).node_columns == NodeColumns("stop", "Station Name")
    named = attach(table, lat="N", lon="E", name="none")
    assert named.node_columns == NodeColumns("stop", None, "N", "E")
    assert named.nodes.select("lat", "lon").row(0) == (52.5, 13.4)
    usual = table.rename({"N": "Station Latitude", "E": "Station Longitude"})
    assert attach(usual).nodes.columns == ["node", "Station Name", "lat", "lon"]


@pytest.mark.parametrize(
    "position",
    [
        {"Location": "(52.512, 13.456)"},
        {"the_geom": "POINT (13.456 52.512)"},
        {"geometry": '{"type": "Point", "coordinates": [13.456, 52.512]}'},
        {"X": "13.456", "Y": "52.512"},
    ],
)
def test_a_position_may_be_a_point_or_an_x_and_a_y(attach, position):
    read = attach(STOPS.select("stop", **{name: pl.lit(cell) for name, cell in position.items()}))
    assert read.nodes.select(sorted(read.nodes.columns)).row(0) == (52.512, 13.456, "s0")
    assert {read.node_columns.lat, read.node_columns.lon} == set(position)


@pytest.mark.parametrize("spell", ["c{}".format, lambda n: 7919 * n, lambda n: n + 1])
def test_riders_ids_are_refused_under_any_name_but_numbers_that_match_by_chance_are_not(
    tmp_path, spell
):
    trips = TRIPS.with_columns(card_id=pl.Series([spell(n % 100) for n in range(200)]))
    trips.write_csv(path := tmp_path / "file")
    dataset = read_upload(path, ReadOptions(), b"secret").dataset
    stops = trips.head(20).select(stop="origin", docks=10 + ROW % 7, number=ROW * 3 % 20 + 21)
    stops.write_csv(path)
    assert read_nodes(path, dataset, True, secret=b"secret").nodes_public
    stops.with_columns(extra=trips["card_id"].head(20)).write_csv(path)
    with pytest.raises(InputError, match='"extra" holds people'):
        read_nodes(path, dataset, True, secret=b"secret")


def test_one_persons_stop_does_not_choose_the_key(tmp_path):
    home = TRIPS.head(1).with_columns(origin=pl.lit("home"))
    pl.concat([TRIPS, home]).write_csv(tmp_path / "trips.csv")
    dataset, _ = read(tmp_path / "trips.csv")
    other = pl.col("stop").replace("s59", "home")
    STOPS.select("stop", old=other).write_csv(tmp_path / "nodes.csv")
    with pytest.raises(InputError, match="key=old"):
        read_nodes(tmp_path / "nodes.csv", dataset, True)
    assert read_nodes(tmp_path / "nodes.csv", dataset, True, NodeColumns("old")).nodes_public


def test_a_sparse_file_with_no_header_and_plain_times_is_not_its_own_table(tmp_path):
    path = tmp_path / "trips.txt"
    path.write_text("".join(f"{n % 150} {n} {(n * 7 + 1) % 200} {n * 3}\n" for n in range(200)))
    dataset, _ = read(path, ReadOptions(person="0", source="1", target="2", time="3"))
    with pytest.raises(InputError, match="a source and a target"):
        read_nodes(path, dataset, True, NodeColumns("1"))
