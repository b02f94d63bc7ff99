from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.model.making import at, dataset_of, trips
from tggan.model.core.grid import find_grid
from tggan.model.errors import InputError
from tggan.model.time.windows import cut


def graph(times, **columns):
    return pl.DataFrame({"source": "a", "target": "b", "time": times, **columns})


def test_a_sample_is_one_person_on_one_day_and_ties_keep_their_order():
    rows = [(1, "b", "c", at(0, 9)), (2, "a", "b", at(0, 8)), (1, "c", "a", at(1, 8))]
    rows += [(1, "a", "b", at(0, 8)), (1, "c", "d", at(0, 9))]
    pieces = cut(dataset_of(trips(rows)))
    samples = np.split(pieces.rows, np.cumsum(pieces.lengths)[:-1])
    assert sorted(each.tolist() for each in samples) == [[1], [2], [3, 0, 4]]


def test_a_night_out_stays_in_one_day_when_days_start_at_four():
    table = trips([(1, "a", "b", at(0, 22)), (1, "b", "a", at(1, 2.5))])
    assert cut(dataset_of(table)).lengths.tolist() == [1, 1]
    assert cut(dataset_of(table, day_starts="04:00")).lengths.tolist() == [2]


def test_weeks_start_on_monday():
    table = trips((1, "a", "b", at(day, 8)) for day in range(3, 10))
    assert cut(dataset_of(table, window="1w")).lengths.tolist() == [4, 3]


@pytest.mark.parametrize(("days", "hours"), [(60, 24), (30, 12), (3, 1)])
def test_one_long_graph_takes_the_longest_round_window_that_gives_fifty_samples(days, hours):
    table = graph([at(0, minutes / 60) for minutes in range(0, days * 1440, 7)])
    assert cut(dataset_of(table)).timeline.length == hours * 3600


def test_each_snapshot_is_a_sample():
    assert cut(dataset_of(graph(np.repeat(np.arange(683, 753), 9)))).lengths.tolist() == [9] * 70


def test_given_samples_share_one_window_that_includes_its_end():
    pieces = cut(dataset_of(graph([0.25, 0.5, 1.0, 0.0], sample=[0, 0, 1, 2])))
    assert pieces.window.tolist() == [0, 0, 0]
    assert pieces.timeline.time(np.array(0), pieces.timeline.ticks - 1) == 1


def test_a_window_shorter_than_a_given_sample_is_refused():
    with pytest.raises(InputError, match="longer than the window"):
        dataset_of(graph([1, 90], sample=[0, 0]), window="10")


@pytest.mark.parametrize("window", ["1 fortnight", "0d", "5", "-1d", "1e9d"])
def test_an_unusable_window_names_its_option(window):
    with pytest.raises(InputError) as refusal:
        dataset_of(trips([(1, "a", "b", at(0, 8))]), window=window)
    assert refusal.value.field == "window"


@given(
    parts=st.sampled_from([60, 96, 1440, 3600, 86_400]),
    decimals=st.sampled_from([7, 8, 17]),
    seed=st.integers(0, 99),
)
def test_the_grid_shows_through_rounding(parts, decimals, seed):
    ticks = np.r_[0, 1, np.random.default_rng(seed).integers(parts, size=200)]
    assert find_grid((ticks / parts).round(decimals), calendar=False) == (0, Fraction(1, parts))


@given(
    ticks=st.lists(st.integers(-500, 5000), min_size=1, max_size=40),
    step=st.sampled_from([0.001, 0.25, 1, 7, 20, 3600]),
    offset=st.sampled_from([0, 3, 1000]),
    grouping=st.sampled_from([None, "sample", "person"]),
)
def test_every_plain_time_comes_back_from_its_window_and_tick(ticks, step, offset, grouping):
    times = (np.array(ticks) * step + offset).round(3)
    groups = {grouping: np.arange(len(times)) % 3} if grouping else {}
    pieces = cut(dataset_of(graph(times, **groups)))
    assert ((pieces.tick >= 0) & (pieces.tick < pieces.timeline.ticks)).all()
    rebuilt = pieces.timeline.time(np.repeat(pieces.window, pieces.lengths), pieces.tick)
    assert rebuilt == pytest.approx(times[pieces.rows], abs=1e-6)


@given(
    seconds=st.lists(st.integers(0, 40 * 86_400), min_size=1, max_size=40),
    step=st.sampled_from([1, 60, 900, 86_400]),
    window=st.sampled_from([None, "1h", "1d", "1w", "all"]),
    day_starts=st.sampled_from([None, "03:30"]),
)
def test_every_calendar_time_comes_back_from_its_window_and_tick(seconds, step, window, day_starts):
    table = trips((n % 3, "a", "b", at(0, s // step * step / 3600)) for n, s in enumerate(seconds))
    dataset = dataset_of(table, window=window, day_starts=day_starts)
    pieces = cut(dataset)
    assert ((pieces.tick >= 0) & (pieces.tick < pieces.timeline.ticks)).all()
    rebuilt = pieces.timeline.time(np.repeat(pieces.window, pieces.lengths), pieces.tick)
    assert rebuilt.tolist() == dataset.rows["time"].gather(pieces.rows).to_list()
