"""Sums over shards are the sums over the whole, exactly."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from tests.model.parts.drafts import first_file, with_file
from tests.model.privacy.riders import Seeded
from tests.model.privacy.uploads import trips, written
from tggan.model.core.shards import Rounds
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.measurement import layout, measure, numbers
from tggan.model.reading.limits import DATASET_ROWS
from tggan.model.simulation.scooters import scooter_trips

RIDES = pl.read_csv(
    written(
        trips(
            150,
            4,
            time=lambda at: at.replace(tzinfo=ZoneInfo("Europe/Berlin")).isoformat(),
            end_time=lambda number, at, _: (
                (at + timedelta(minutes=5 + number % 9))
                .replace(tzinfo=ZoneInfo("Europe/Berlin"))
                .isoformat()
            ),
            tariff=lambda number, *_: f"T{number % 3}",
            fare=lambda number, *_: f"{number % 70}.50",
            origin_name=lambda _, at, source: f"Stop {source}",
            district=lambda _, at, source: f"District {source % 3}",
        )
    ),
    infer_schema=False,
)
SCOOTERS = scooter_trips(60, km=2).with_columns(
    pl.when(pl.col("distance_m") % 2 == 0)
    .then(pl.format("Dock {}", pl.col(f"{side}_lat").round(2)))
    .alias(f"{side}_station")
    for side in ("start", "end")
)


class Recording(Seeded):
    def __init__(self):
        super().__init__(Cost(500.0, 1e-7))
        self.sums = {}

    def add_noise(self, name, sums, gaussian):
        self.sums[name] = sums.tolist()
        return super().add_noise(name, sums, gaussian)

    def keep_heavy(self, name, sums, selection):
        self.sums[name] = sums.sort(sums.columns).rows()
        return super().keep_heavy(name, sums, selection)


@pytest.mark.parametrize(
    ("rows", "unit", "steps"),
    [
        (RIDES, "person", {"labels", "time zone", "ranges of column_6, round 3"}),
        (RIDES.select(pl.nth(0, 1, 2, 3)), "sample", {"first size hour"}),
        (RIDES.select(pl.nth(1, 2, 3, 5)), "row", {"values of column_3"}),
        (SCOOTERS, "vehicle", {"cells of 348 m", "stations", "detours", "people by trips"}),
    ],
    ids=["person", "sample", "row", "coordinates"],
)
def test_shards_give_every_sum_and_so_the_tables_of_the_whole(
    tmp_path, monkeypatch, rows, unit, steps
):
    monkeypatch.setattr(layout, "MOST_COMPARED", 120)
    monkeypatch.setattr(numbers, "MOST_PROPOSING", 400)
    half, request = len(rows) // 2, PrivateRequest(unit, 3.0, 1e-6, audit=True)
    stored = with_file(first_file(tmp_path, rows[: half + 50], unit=unit), rows[half:]).stored
    shards, whole, apart = stored.sharded(len(rows) // 2), Recording(), Recording()

    monkeypatch.setattr("secrets.token_bytes", lambda size: np.random.default_rng(0).bytes(size))
    tables = measure(stored.load(), request, whole), measure(shards, request, apart)

    assert shards.count >= 3
    assert steps <= whole.sums.keys()
    assert apart.sums == whole.sums
    assert tables[0].to_bytes() == tables[1].to_bytes()


@pytest.mark.parametrize("unit", ["person", "row"])
def test_no_total_overflows_at_the_limit_of_a_dataset(tmp_path, unit):
    copies = DATASET_ROWS // len(RIDES)

    class Copied(Rounds):
        def answer(self, step, shards, sums, release):
            return release({name: times(each) for name, each in sums(0).items()})

    def times(table):
        if isinstance(table, pl.DataFrame):
            assert int(table["weight"].to_numpy().max(initial=0)) * copies < 2**63
            return table.with_columns(pl.col("weight") * copies)
        assert int(np.abs(table).max(initial=0)) * copies < 2**63
        return table * copies

    stored = first_file(tmp_path, RIDES.select(pl.nth(0, 1, 2, 3, 4)), unit=unit).stored
    request = PrivateRequest(unit, 3.0, 1e-10)
    tables = measure(stored.sharded(len(RIDES), Copied()), request, Seeded(request.cost))
    assert tables.marginals.volume.sum() == pytest.approx(DATASET_ROWS, rel=0.01)
