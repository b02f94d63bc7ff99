"""Neighbouring datasets, from their raw rows to the sums that get noise."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.privacy.riders import MONDAY, dataset_of, with_nodes
from tggan.model.core.timeline import DAY
from tggan.model.marginals.estimation import geography
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.accounting.shortfall import NothingKeptError
from tggan.model.privacy.measurement import measure
from tggan.model.privacy.measurement.curator import WHOLE, Curator
from tggan.model.reading import read
from tggan.model.simulation.scooters import scooter_trips

TYPES = {
    "person": pl.Int64,
    "sample": pl.Int64,
    "source": pl.String,
    "target": pl.String,
    "time": pl.Float64,
    "end_time": pl.Float64,
    "pass": pl.String,
    "fare": pl.Float64,
    "from": pl.String,
    "to": pl.String,
}
stops = st.sampled_from(["A", "B", "C", "7", "007", "Z"])
offsets = st.one_of(
    st.integers(0, 3 * 24).map(lambda hours: hours * 3600.0),
    st.floats(0, 3 * DAY),
    st.sampled_from([-1.0 * MONDAY, 1e11, float("nan"), float("inf")]),
)
trips = st.tuples(
    st.integers(0, 4),
    st.integers(0, 3),
    stops,
    stops,
    offsets,
    st.sampled_from([None, -5.0, 0.0, 600.0, 1e9]),
    st.sampled_from([None, "day", "month"]),
    st.sampled_from([None, 0.0, -0.0, 2.5, 2.55, -31.0, 1e300, float("nan")]),
    st.sampled_from([None, "North", "South"]),
    st.sampled_from([1, 1, 1, 3, 60, 1500]),  # copies
)


def frame(drawn):
    rows = [
        (
            person,
            sample,
            source,
            target,
            MONDAY + at,
            lasts and MONDAY + at + lasts,
            *marks,
            label,
            label,
        )
        for person, sample, source, target, at, lasts, *marks, label, copies in drawn
        for _ in range(copies)
    ]
    return pl.DataFrame(rows, TYPES, orient="row")


class Recording(Curator):
    """Keeps each exact sum. It answers with those, or with the answers of an earlier curator."""

    def __init__(self, rho, earlier=None):
        super().__init__(Cost(rho, 1e-7))
        self.sums, self.most = {}, {}
        self.answers = earlier.sums if earlier else self.sums

    def select(self, name, share, shards, keys, most):
        self.most[name] = most
        return super().select(name, share, shards, keys, most)

    def add_noise(self, name, sums, gaussian):
        self.sums[name] = sums
        return self.answers[name]

    def keep_heavy(self, name, sums, selection):
        self.sums[name] = sums
        return self.answers[name].filter(pl.col("weight") > WHOLE / 2)


def combined(*signed):
    """Exact sums, each with its sign, as Python's integers."""
    if isinstance(signed[0][1], np.ndarray):
        return sum(sign * sums for sign, sums in signed).astype(object)
    both = pl.concat(sums.with_columns(pl.col("weight") * sign) for sign, sums in signed)
    return both.group_by(pl.exclude("weight")).sum()["weight"].to_numpy().astype(object)


def outcome(*arguments):
    """The stored tables or, where the measurement stops early, why and at what cost."""
    try:
        return measure(*arguments).to_bytes()
    except NothingKeptError as stopped:
        return str(stopped), stopped.spent


def check_neighbours(rows, own, as_dataset, unit, rho=50.0):
    """Given the same noisy answers, no sum moves too far without `own`, and nothing else moves.

    A sum must also move by just what those rows give alone, so that no step reaches across units.
    Returns the largest move, over the sensitivity.
    """
    request, everyone = PrivateRequest(unit, 3.0, 1e-6), Recording(rho)
    result = outcome(as_dataset(rows), request, everyone)
    others, alone = Recording(rho, everyone), Recording(rho, everyone)
    for curator, kept in ((others, ~own), (alone, own)):
        assert outcome(as_dataset(rows.filter(kept)), request, curator) == result
    assert everyone.sums.keys() == others.sums.keys() == everyone.costs.keys()
    longest = 0
    for name, sums in everyone.sums.items():
        without = (1, sums), (-1, others.sums[name])
        change = combined(*without)
        assert sum(change**2) <= WHOLE**2, name
        assert np.count_nonzero(change) <= everyone.most.get(name, len(change)), name
        assert not combined(*without, (-1, alone.sums[name])).any(), name
        longest = max(longest, sum(change**2) ** 0.5 / WHOLE)
    return longest


@settings(max_examples=6)
@given(st.lists(trips, min_size=1, max_size=25), st.booleans(), st.data())
@pytest.mark.parametrize(
    ("unit", "without", "axis", "window"),
    [
        ("person", ["sample"], "calendar", None),
        ("person", [], "calendar", "6h"),  # samples that several people share
        ("person", [], "plain", None),
        ("sample", [], "calendar", None),
        ("sample", ["sample"], "calendar", None),
        ("row", ["person", "sample"], "calendar", None),
    ],
)
def test_one_unit_moves_no_table_by_more_than_its_sensitivity(
    unit, without, axis, window, drawn, public, data
):
    rows = frame(drawn).drop(without)
    owner = {"person": pl.col("person"), "row": pl.int_range(pl.len()), "sample": pl.col("sample")}[
        unit
    ]
    if unit == "sample" and "sample" in without:
        owner = pl.struct("person", pl.col("time") // DAY).rank("dense")
    owners = rows.select(owner).to_series()
    own = owners == data.draw(st.sampled_from(owners.unique().sort().to_list()))

    def as_dataset(rows):
        return with_nodes(dataset_of(rows, axis, window=window), {"node": ["B", "A", "Y"]}, public)

    check_neighbours(rows, own, as_dataset, unit)


@pytest.mark.parametrize(("dense_nodes", "rho"), [(700, 1e4), (700, 200.0), (2, 50.0)])
def test_so_it_is_for_a_heavy_person_in_each_kind_of_flow_table(monkeypatch, dense_nodes, rho):
    monkeypatch.setattr(geography, "MOST_ZONES", dense_nodes)
    rng = np.random.default_rng(0)
    drawn = [
        (
            int(person),
            0,
            *map(str, rng.integers(0, 50, 2)),
            rng.uniform(0, 9 * DAY),
            60.0,
            "day",
            rng.normal(),
            None,
            1,
        )
        for person in rng.integers(0, 60, 3000).clip(max=30)
    ]
    rows = frame(drawn)  # all in one sample, which they share
    late = pl.Series(rng.random(len(rows)) < 0.2)  # so that an attribute goes with long trips
    rows = rows.with_columns(
        pl.col("end_time") + late * rng.exponential(3000, len(rows)).round(),
        pl.when(late).then(pl.lit("month")).otherwise("pass").alias("pass"),
    )
    listed = {"node": list(map(str, range(50))), "lat": rng.random(50), "lon": rng.random(50)}

    def as_dataset(rows):
        return with_nodes(dataset_of(rows), listed, public=rho < 1000)

    assert check_neighbours(rows, rows["person"] == 30, as_dataset, "person", rho) > 0.99


@pytest.mark.parametrize(("unit", "zoned"), [("person", False), ("vehicle", True), ("row", False)])
def test_so_it_is_for_coordinates_with_stations_and_a_distance_column(tmp_path, unit, zoned):
    trips = scooter_trips(60, km=2).with_columns(pl.col("vehicle_id").clip(upper_bound=40))
    trips = trips.with_columns(
        kind=(pl.col("distance_m") % 3).cast(pl.String) + " gears",
        **{
            f"{side}_station": pl.when(pl.col("distance_m") % 2 == 0).then(
                pl.format("Dock {}", pl.col(f"{side}_lat").round(2))
            )
            for side in ("start", "end")
        },
    )
    far = (pl.col("vehicle_id") == 40) & (pl.col("distance_m") % 5 == 0)
    trips.with_columns(pl.col("end_lon") + far * 3).write_csv(tmp_path / "trips")
    dataset = replace(read(tmp_path / "trips")[0], undecided=None)
    if zoned:
        boxes = [
            shapely.box(8, south, 9, south + 0.01).wkt for south in np.arange(47.3, 47.4, 0.01)
        ]
        table = {"node": list(map(str, range(len(boxes)))), "geometry": boxes}
        dataset = with_nodes(dataset, table, public=True)
    rows = dataset.rows
    own = pl.Series(np.arange(len(rows)) == 7) if unit == "row" else trips["vehicle_id"] == 40

    def as_dataset(rows):
        return replace(dataset, rows=rows)

    assert check_neighbours(rows, own, as_dataset, unit, 1e3) > 0.99
    steps = Recording(1e3)
    measure(dataset, PrivateRequest(unit, 3.0, 1e-6), steps)
    cells = "zones" if zoned else "cells of 348 m"
    assert {cells, "distances", "speeds", "gaps", "stations", "detours"} <= steps.costs.keys()
