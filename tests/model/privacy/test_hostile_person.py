"""One more person, whatever their cells hold, from the bytes of the file to the voted dataset."""

from datetime import timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.model.privacy.uploads import Replaying, trips, uploaded, voted, written
from tggan.model.privacy.measurement.curator import WHOLE

BERLIN = ZoneInfo("Europe/Berlin")
FURTHER = {
    "tariff": lambda number, *_: f"T{number % 12}",
    "police_called": lambda *_: None,
    "fare": lambda number, *_: f"{number % 7}.50",
    "seats": lambda number, *_: str(number % 3),
    "origin_name": lambda _, at, source: f"Stop {source}",
    "weekday": lambda _, at, source: f"{at:%A}",
}
CITIES = {
    "plain": trips(60, node=lambda node: str(node) if node > 1 else "NA", **FURTHER),
    "zoned": trips(
        60,
        time=lambda at: at.replace(tzinfo=BERLIN).isoformat(),
        node="Straße {}".format,
        duration_min=lambda number, *_: str(5 + number % 20),
    ),
    "ended": trips(
        60,
        time="{:%d.%m.%Y %H.%M}".format,
        end_time=lambda number, at, _: f"{at + timedelta(minutes=5 + number % 9):%d.%m.%Y %H.%M}",
        minutes=lambda number, *_: str(5 + number % 9),
    ),
    "unix": trips(60, time=lambda at: f"{at.replace(tzinfo=BERLIN).timestamp():.0f}", **FURTHER),
}
POSITIONS = {"person": "0", "source": "1", "target": "2", "time": "3"}

words = st.sampled_from(
    [None, "NA", "NULL", "DEPOT", "007", "2.0", "3e+00", "1,5", "yes", "x" * 50, "Straße\u00a01"]
)
times = st.sampled_from(
    [
        "2024-03-25 08:00",
        "2024-03-25 8:00:07.123456",
        "2024-03-25T08:00:00+05:30",
        "2024-03-25T08:00:00Z",
        "20240325T0800",
        "25.03.2024 8.15",
        "25 March 2024 8:15 PM",
        "2024-03",
        "25:10",
        "1711353600.25",
        "1711353600000",
        "NULL",
        "soon",
    ]
)
cells = st.fixed_dictionaries(
    {"start_time": times},
    optional=dict.fromkeys([*FURTHER, "origin", "destination", "minutes", "duration_min"], words)
    | dict.fromkeys(["escort_4471", "a_voucher", "start_zone", "price"], words)
    | {"end_time": times},
)
# Each of their rows is the first of the city's, with these cells in place of its own.
hostile = st.tuples(st.lists(cells, min_size=1, max_size=3), st.sampled_from([1, 1, 40]))
ODD = {"origin": "DEPOT", "tariff": "Staff", "police_called": "yes", "seats": "007", "a_key": "1"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hostile")


def upload(folder, records, city, kind):
    options = {"skip_bad_rows": True} | (POSITIONS if kind == "headerless" else {})
    return uploaded(folder, written(records, kind, list(CITIES[city][0])), **options)


@cache
def without(folder, city, kind):
    curator, dataset = Replaying(), upload(folder, CITIES[city], city, kind)
    assert not dataset.layout.unsettled
    return voted(dataset, curator, 60), curator


def comparable(rows):
    """Codes of people say only which rows belong together."""
    rows = rows.with_row_index().with_columns(person=pl.col("index").min().over("person"))
    return rows.cast({pl.Enum: pl.String, pl.Categorical: pl.String}).to_dicts()


def moved(one, other):
    if isinstance(one, np.ndarray):
        return np.linalg.norm(one - other)
    both = pl.concat([one, other.with_columns(-pl.col("weight"))])
    return np.linalg.norm(both.group_by(pl.exclude("weight")).sum()["weight"].to_numpy())


@pytest.mark.parametrize(
    "kind", ["csv", "headerless", "ndjson", "json", "document", "parquet", "xlsx"]
)
@settings(max_examples=3)
@given(st.sampled_from(list(CITIES)), hostile, st.booleans())
@example("plain", ([ODD], 1), True)
def test_one_person_changes_neither_the_layout_nor_the_rows_of_others(
    folder, kind, city, person, first
):
    others, (changes, copies) = CITIES[city], person
    theirs = [others[0] | each | {"rider_id": "hostile"} for each in changes] * copies
    theirs = [dict(reversed(record.items())) for record in theirs]
    expected, earlier = without(folder, city, kind)

    dataset = upload(folder, theirs + others if first else others + theirs, city, kind)
    curator = Replaying(earlier)
    found = voted(dataset, curator, 60)

    assert not dataset.layout.unsettled
    assert found.layout == expected.layout
    count = len(expected.rows)
    rows = found.rows.tail(count) if first else found.rows.head(count)
    assert comparable(rows) == comparable(expected.rows)
    assert found.rows["person"].n_unique() <= expected.rows["person"].n_unique() + 1
    assert curator.costs == earlier.costs
    assert all(moved(sums, earlier.sums[name]) <= WHOLE for name, sums in curator.sums.items())
