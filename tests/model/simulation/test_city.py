import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.simulation.city import simulate_city, simulate_stops


def with_times(trips):
    return trips.with_columns(pl.col("started_at", "ended_at").str.to_datetime("%Y-%m-%d %H:%M:%S"))


@pytest.fixture(scope="module")
def trips():
    return with_times(simulate_city(people=1000, days=7))


def test_a_seed_gives_one_city():
    assert simulate_city(50, seed=1).equals(simulate_city(50, seed=1))
    assert not simulate_city(50, seed=1).equals(simulate_city(50, seed=2))


def test_weekdays_have_a_morning_rush_and_weekends_do_not(trips):
    started = trips["started_at"]
    weekend, rush = started.dt.weekday() > 5, started.dt.hour().is_between(7, 8)
    assert rush.filter(~weekend).mean() > 0.25
    assert rush.filter(weekend).mean() < 0.05
    assert weekend.sum() / 2 < 0.5 * (~weekend).sum() / 5


def test_a_rider_keeps_one_pass_and_one_home(trips):
    mornings = trips.group_by("card_id", pl.col("started_at").dt.date()).first()
    kept = mornings.group_by("card_id").agg(pl.col("origin", "pass_type").n_unique())
    assert kept.select("origin", "pass_type").unique().rows() == [(1, 1)]


@given(st.integers(1, 60), st.integers(1, 10), st.integers(2, 300), st.integers(0, 2**32))
def test_trips_chain_between_known_stops_at_any_size(people, days, stops, seed):
    trips = with_times(simulate_city(people, days, stops, seed))
    names = simulate_stops(stops, seed)["stop"]
    day = ["card_id", pl.col("started_at").dt.date()]
    valid = trips.select(
        known=pl.col("origin").is_in(names.implode()),
        moves=pl.col("origin") != pl.col("destination"),
        lasts=pl.col("ended_at") > pl.col("started_at"),
        chains=pl.col("origin") == pl.col("destination").shift().over(day),
        waits=pl.col("started_at") > pl.col("ended_at").shift().over(day),
    )
    assert names.n_unique() == stops
    assert all(valid.select(pl.all().all()).row(0))


@pytest.mark.parametrize(("turnover", "changed"), [(0, 0.03), (0.7, 0.43)])
def test_with_turnover_people_join_and_leave_while_the_volume_holds(turnover, changed):
    trips = with_times(simulate_city(people=2000, days=28, turnover=turnover))
    first, last = (trips.filter(pl.col("started_at").dt.week() == week) for week in (19, 22))
    early, late = set(first["card_id"]), set(last["card_id"])

    assert len(early - late) / len(early) == pytest.approx(changed, abs=0.07)
    assert len(late - early) / len(late) == pytest.approx(changed, abs=0.07)
    assert len(last) == pytest.approx(len(first), rel=0.07)
