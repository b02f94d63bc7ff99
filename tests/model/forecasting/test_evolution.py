from datetime import date, timedelta

import polars as pl
import pytest

from tests.model.forecasting.graphs import dataset_of
from tggan.model.errors import InputError, TooLargeError
from tggan.model.forecasting.graphs.evolution import Evolution
from tggan.model.forecasting.limits import check_nodes
from tggan.model.forecasting.saving import describe
from tggan.model.forecasting.training import held_back
from tggan.model.options.forecasting import ForecastOptions


def chain(times, **columns):
    """Eight edges at each time, two of them new."""
    rows = [
        (f"n{place + 2 * step}", f"n{place + 2 * step + 1}", time)
        for step, time in enumerate(times)
        for place in range(8)
    ]
    return pl.DataFrame(rows, ["source", "target", "time"], orient="row").with_columns(**columns)


def evolve(folder, table, reading=None, **options):
    return Evolution.of(dataset_of(folder, table, **reading or {}), ForecastOptions(**options))


@pytest.mark.parametrize(
    "times", [["683", "684", "685", "687"], ["1999-11", "1999-12", "2000-01", "2000-03"]]
)
def test_each_step_or_month_with_a_link_is_a_snapshot(tmp_path, times):
    facts = describe(evolve(tmp_path, chain(times)))
    assert [(each.start, each.nodes, each.links) for each in facts] == [(t, 9, 8) for t in times]


def test_a_window_regroups_peoples_days_into_weeks(tmp_path):
    days = [f"{date(2024, 5, 8) + timedelta(day)} 08:{day:02}" for day in range(14)]
    table = chain(days, card=pl.int_range(pl.len()) % 5)
    assert len(evolve(tmp_path, table, {"person": "card"}).snapshots) == 14
    weekly = evolve(tmp_path, table, {"person": "card"}, window="1w")
    assert weekly.windows.starts() == [f"2024-05-{day:02}T00:00:00" for day in (6, 13, 20)]


def test_monday_follows_friday_where_weekends_are_empty(tmp_path):
    days = [date(2024, 5, 6) + timedelta(day) for day in range(12) if day % 7 < 5]
    phase = evolve(tmp_path, chain(map(str, days)), window="1d").snapshots.phase
    assert phase[-1] == phase[0] == phase[5] != phase[-2]


def test_samples_on_one_clock_are_snapshots_in_their_order(tmp_path):
    table = chain([7, 8, 10, 11]).rename({"time": "sample"})
    loops = table.head(8).with_columns(target="source", sample=pl.lit(9, pl.Int64))
    table = pl.concat([table.head(16), loops, table.tail(16)])
    table = table.with_columns(time=pl.int_range(pl.len()) % 8 / 8)
    evolution = evolve(tmp_path, table)
    first = evolution.snapshots.graph(0).nonzero()[0]
    assert [each.links for each in describe(evolution)] == [8] * 4
    assert set(evolution.names.gather(first)) == {f"n{node}" for node in range(8)}


def test_cumulative_snapshots_keep_every_link(tmp_path):
    evolution = evolve(tmp_path, chain([1, 2, 3]), {"directed": False}, cumulative=True)
    assert [each.links for each in describe(evolution)] == [8, 10, 12]
    assert evolution.summary(0).links == 12


def test_too_few_snapshots_name_the_fix(tmp_path):
    loops = chain([3]).with_columns(target="source")
    with pytest.raises(InputError, match=r"this data has 2\. Give a shorter window"):
        evolve(tmp_path, pl.concat([chain([1, 2]), loops]))


def test_two_snapshots_are_always_left_to_learn_from(tmp_path):
    snapshots = evolve(tmp_path, chain([1, 2, 3, 4, 5])).snapshots
    assert held_back(snapshots, ForecastOptions()) == range(3, 5)
    with pytest.raises(InputError, match="at most 3"):
        held_back(snapshots, ForecastOptions(test_snapshots=4))


@pytest.mark.parametrize(
    ("nodes", "options", "field"),
    [
        (250_001, {}, None),
        (100_001, {"variant": "rnn"}, "variant"),
        (50_000, {"variant": "ae", "lookback": 20}, "lookback"),
        (50_000, {"dimensions": 512}, "dimensions"),
    ],
)
def test_what_is_too_large_is_refused_by_its_cause(nodes, options, field):
    check_nodes(nodes // 2, ForecastOptions(**options))
    with pytest.raises(TooLargeError) as refusal:
        check_nodes(nodes, ForecastOptions(**options))
    assert refusal.value.field == field
