"""Files that could be read in a way that quietly changes what they mean."""

import io
import json
import random
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.model.reading.tables import WHEN, here, someone, table, there

MONDAY = datetime(2024, 5, 6, 8)


def when(i, late=0):
    return f"{MONDAY + timedelta(days=i % 14, minutes=i + late):%F %T}"


def matrix(header="Date,Hour,Origin,Destination,Trip Count", count=lambda i: 1 + i % 5):
    pair = (lambda i: f"s{here(i)}", lambda i: f"s{there(i)}")
    return table(header, "2024-05-06", lambda i: 7 + i // 16, *pair, count, rows=64).lstrip()


@pytest.mark.parametrize("name", ["Trip Count", "trips", "n", "number_of_trips", "ridership"])
def test_a_counted_row_is_that_many_edges(upload, name):
    read = upload(matrix(f"Date,Hour,Origin,Destination,{name}", lambda i: i % 4))
    assert (read.roles[name], read.summary.edges, read.summary.skipped_rows) == ("count", 96, 0)
    assert (read.shown(name), read.summary.duplicates) == ([1, 2, 3, 1, 2], 0)


def test_other_numbers_count_nothing(upload):
    assert upload(matrix("Date,Hour,Origin,Destination,passenger_count")).summary.edges == 64
    assert upload(matrix(), count="none").roles["Trip Count"] == "attribute"


@pytest.mark.parametrize("name", ["passengers", "riders", "Passenger Journeys", "volume"])
def test_travellers_between_places_are_counted(upload, name):
    read = upload(matrix(f"Date,Hour,Origin,Destination,{name}", lambda i: 1 + i))
    assert (read.roles[name], read.summary.edges) == ("count", 64 * 65 // 2)


def test_hours_may_be_written_as_floats(upload):
    floats = matrix().replace("06,7,", "06,7.0,").replace("06,10,", "06,10.0,")
    assert floats != matrix()
    assert upload(floats).edges == upload(matrix()).edges


def test_fractions_of_trips_add_up(upload):
    assert 8 < upload(matrix(count="0.25")).summary.edges < 28


@pytest.mark.parametrize(("cell", "said"), [("<5", "line 3"), ("-1", "line 3"), ("1e30", "limit")])
def test_what_is_no_count_is_refused(refusal, cell, said):
    assert said in str(refusal(matrix(count=lambda i: cell if i == 1 else 2)))


def test_a_matrix_with_no_header_is_proposed_with_its_hour_and_count(upload, refusal):
    proposal = refusal(matrix("")).options
    assert proposal == {"source": "2", "target": "3", "time": "0,1", "count": "4"}
    read = upload(matrix(""), **proposal)
    assert (read.summary.edges, read.summary.last_time) == (190, "2024-05-06T10:00:00")
    assert upload(matrix(""), source="2", target="3", time="0,1").summary.choices == (
        {"count": "4"},
    )


@pytest.mark.parametrize(
    ("header", "rest"),
    [
        ("user_id,item_id,timestamp", []),
        ("userId,movieId,timestamp,rating", ["3.5"]),
        ("u,i,ts,label", [0]),
        ("user_id:token,item_id:token,timestamp:float", []),
        (
            "user_id,item_id,timestamp,state_label,comma_separated_list_of_features",
            [0, *[0.5] * 172],
        ),
    ],
)
def test_user_3_is_not_item_3(upload, header, rest):
    read = upload(table(header, here, there, lambda i: i, *rest))
    assert (read.summary.edges, read.summary.nodes, read.summary.self_loops) == (24, 8, 0)
    assert set(read.output[:, 1]) == {"0", "1", "2", "3"}
    assert read.output.width <= 4


def test_u_and_i_may_be_nodes_of_one_kind(upload):
    file = table(
        ",u,i,ts", lambda i: i, lambda i: 1 + i % 7, lambda i: 1 + (i + 2) % 7, lambda i: i
    )
    assert upload(file).summary.nodes == 7
    assert upload(file, bipartite=True).summary.nodes == 14


def test_an_export_by_end_date_starts_where_its_rows_do(upload):
    early = [f"{MONDAY - timedelta(days=2 * day + 2):%F %T}" for day in range(40)]
    file = table("from,to,time", here, there, lambda i: early[i] if i < 40 else when(i), rows=700)
    read = upload(file)
    assert (read.summary.stray_rows, read.summary.first_time[:10]) == (40, "2024-05-06")
    assert "lines 2, 3, 4" in read.notes
    assert upload(file, start="2024-01-01").summary.stray_rows == 0


def test_a_network_that_grows_has_no_stray_dates(upload):
    draw = random.Random(0).expovariate
    times = [f"{MONDAY - timedelta(days=draw(1 / 30)):%F %T}" for _ in range(2000)]
    assert (
        upload(table("from,to,time", here, there, times.__getitem__, rows=2000)).summary.stray_rows
        == 0
    )


def test_quantities_are_never_proposed_as_nodes(refusal):
    cells = (WHEN, lambda i: i % 3, lambda i: i % 5 + 0.5, lambda i: i % 7 + 0.5)
    assert refusal(table("time,passenger_count,distance,fare", *cells)).proposals == []
    assert refusal(table("time,ref,kiosk", WHEN, "x{}".format, here, rows=60)).proposals == []


def test_half_empty_nodes_give_way_to_full_ones_or_are_asked_about(upload, refusal):
    tracts = [lambda i, end=end: f"{end(i)}0{i % 3}" if i % 2 else "" for end in (here, there)]
    header = "pickup_tract,dropoff_tract,pickup_area,dropoff_area,time"
    file = table(header, *tracts, here, there, when, rows=100)
    assert (upload(file).roles["pickup_area"], upload(file).summary.edges) == ("source", 100)
    named = {"source": "pickup_tract", "target": "dropoff_tract"}
    asked = refusal(file, **named)
    assert "50 rows of 100" in str(asked)
    assert upload(file, **named, **asked.options).summary.edges == 50


def test_what_follows_from_a_node_is_rebuilt_under_any_name(upload):
    cells = (lambda i: f"D{here(i) // 2}", lambda i: 40.7 + there(i) / 100 + i % 3 / 1e7)
    rare = lambda i: "yes" if i % 17 == 0 else "no"  # noqa: E731
    file = table(
        "from,to,time,district,end_lat,electric", here, there, when, *cells, rare, rows=120
    )
    assert list(upload(file).roles.values())[3:] == ["source_label", "target_label", "attribute"]


def test_an_unknown_language_is_read_by_its_values(upload):
    cells = (when, lambda i: when(i, 3 + i % 20), here, there, lambda i: 60 * (3 + i % 20))
    names = (lambda i: f"Tori {here(i)}", lambda i: f"Tori {there(i)}", lambda i: when(-i))
    header = "Lähtö,Paluu,Lähtöasema,Paluuasema,Kesto,Lähtönimi,Paluunimi,Luotu"
    read = upload(table(header, *cells, *names, rows=120), source="2", target="3", time="Lähtö")
    assert list(read.roles.values()) == [
        *("time", "end_time", "source", "target", "duration"),
        *("source_label", "target_label", "ignored"),
    ]


def test_a_later_time_under_a_known_name_is_no_end(upload):
    file = table("from,to,started_at,updated_at", here, there, when, lambda i: when(i, i % 9))
    assert upload(file).roles["updated_at"] == "ignored"


@pytest.mark.parametrize("name", ["trip_seconds", "Trip Minutes", "trip_time_in_secs"])
def test_a_trips_seconds_are_its_duration(upload, name):
    read = upload(table(f"from,to,time,{name}", here, there, when, lambda i: 5 + i))
    assert read.roles[name] == "duration"


@pytest.mark.parametrize("date", ["2024-05-06T08:00:00Z", {"$numberLong": "1714982400000"}])
def test_an_export_of_mongodb_is_read(upload, date):
    records = (
        {
            "idplug_station": here(i),
            "idunplug_station": there(i),
            "unplug_hourTime": {"$date": date},
        }
        for i in range(24)
    )
    read = upload("\n".join(map(json.dumps, records)))
    assert read.roles["idunplug_station"] == "source"
    assert read.summary.first_time == "2024-05-06T08:00:00Z"


def parquet(kind, *ends):
    times = {"start_time": [ends[0]] * len(ends), "end_time": ends}
    columns = {name: pa.array(cells, kind) for name, cells in times.items()}
    pq.write_table(
        pa.table({"from": ["a"] * len(ends), "to": ["b"] * len(ends)} | columns),
        file := io.BytesIO(),
    )
    return file.getvalue()


@pytest.mark.parametrize(("zone", "clock"), [("+05:30", "13:30"), ("-03:30", "04:30")])
def test_parquet_may_have_any_offset(upload, zone, clock):
    read = upload(parquet(pa.timestamp("ms", zone), 1_714_982_400_000))
    assert read.output["start_time"].to_list() == [f"2024-05-06 {clock}:00{zone}"]


@pytest.mark.parametrize(("unit", "size"), [("ms", 10**3), ("us", 10**6), ("ns", 10**9)])
def test_an_infinite_end_is_named_by_its_row(refusal, unit, size):
    assert refusal(parquet(pa.timestamp(unit), 1_714_982_400 * size, 2**63 - 1)).lines == [2]


def test_cells_never_choose_the_person_of_a_private_model(upload):
    def read(members, **options):
        cells = (here, there, when, someone, lambda i: f"m{i % members}")
        return upload(table("from,to,time,bike_id,member", *cells, rows=400), **options)

    assert read(5).roles["bike_id"] == "person"
    assert not read(5).dataset.layout.unsettled
    assert "which column is the person" in read(6).dataset.layout.unsettled[-1]
    assert not read(60, person="member").dataset.layout.unsettled
