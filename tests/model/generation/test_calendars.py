from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from tests.model.making import at, dataset_of, generate, rows_of, train, trips
from tggan.model.errors import InputError
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.preparation import prepare

DAY, HOUR = pl.col("time").dt.date(), pl.col("time").dt.hour()
HOLIDAY = 9  # a Wednesday


def by_date(table):
    return dict(table.group_by(DAY).len().iter_rows())


@pytest.fixture(scope="module")
def real():
    """Four weeks on a five-minute grid: mornings on weekdays, fewer afternoons at weekends."""
    rng, rows = np.random.default_rng(0), []
    for day in range(28):
        people, hour = (30, 15) if day % 7 >= 5 else (5 if day == HOLIDAY else 80 + day, 8)
        minutes = rng.integers(12, size=people) * 5
        rows += [(n, "a", "b", at(day, hour + minute / 60)) for n, minute in enumerate(minutes)]
    return trips(rows)


@pytest.fixture(scope="module")
def model(real):
    return train(real)


def test_volume_follows_each_training_date(real, model):
    assert by_date(generate(model)) == by_date(real)


def test_weekends_keep_their_own_hours_and_times_their_grid(model):
    made = generate(model)
    usual_hour = pl.when(pl.col("time").dt.weekday() > 5).then(15).otherwise(8)
    assert made.select((usual_hour == HOUR).mean()).item() > 0.97
    assert (made["time"].dt.epoch("s") % 300 == 0).all()


def test_far_dates_are_typical_days_and_the_plan_says_so(model):
    dates = {"start": "2031-01-06", "end": "2031-03-02"}
    counts = by_date(generate(model, **dates))
    assert (min(counts), max(counts), len(counts)) == (date(2031, 1, 6), date(2031, 3, 2), 56)
    assert all(n == 30 if day.weekday() >= 5 else n >= 80 for day, n in counts.items())
    assert Plan(model.schema, GenerationOptions(**dates)).typical_windows == 56
    assert Plan(model.schema, GenerationOptions()).typical_windows == 0


def test_scale_multiplies_the_samples_and_the_people(real, model):
    made = generate(model, scale=2.5)
    assert by_date(made) == pytest.approx(
        {day: 2.5 * n for day, n in by_date(real).items()}, abs=0.5
    )
    assert made["person"].n_unique() == pytest.approx(2.5 * real["person"].n_unique(), rel=0.15)


@pytest.mark.parametrize("count", [1, 7, 12_345])
def test_samples_gives_exactly_that_many(model, count):
    assert generate(model, samples=count).select("person", DAY).n_unique() == count


def test_a_person_never_recurs_in_another_seed_or_model(model):
    requests = [{}, {"seed": 1}, {"label": "twin"}]
    people = pl.concat(rows_of(model, **request)["person"].unique() for request in requests)
    assert people.is_unique().all()


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"start": "2024-05-09", "end": "2024-05-07"}, "end"),
        ({"start": "2030-01-01"}, "end"),
        ({"start": "soon", "end": "2030-01-01"}, "start"),
        ({"start": "2024-01-01", "end": "2500-01-01"}, "end"),
        ({"samples": 5, "scale": 2}, "scale"),
        ({"where": ("mode:bus",)}, "where"),
        ({"start": "2024-01-01", "end": "2200-01-01", "scale": 10**6}, "scale"),
    ],
)
def test_an_impossible_request_names_its_option(model, options, field):
    with pytest.raises(InputError) as refusal:
        Plan(model.schema, GenerationOptions(**options))
    assert refusal.value.field == field


def test_five_days_are_enough_to_ask_for_twenty_five():
    hours = np.random.default_rng(0).uniform(6, 22, (5, 60))
    model = train(trips((n, "a", "b", at(day, hour)) for (day, n), hour in np.ndenumerate(hours)))
    made = generate(model, start="2024-05-06", end="2024-05-30")
    assert list(by_date(made).values()) == [60] * 25
    assert made["time"].dt.time().value_counts()["count"].max() < 10


def test_a_day_with_no_trips_stays_empty_and_one_with_a_single_trip_keeps_it():
    rows = [*((n, "a", "b", at(0, 8 + n / 50)) for n in range(100)), (0, "b", "a", at(2, 9))]
    assert by_date(generate(train(trips(rows), 30))) == {date(2024, 5, 6): 100, date(2024, 5, 8): 1}


def test_the_rush_hour_stays_put_and_the_skipped_hour_never_appears():
    rng, first, rows = np.random.default_rng(0), datetime(2024, 3, 29), []
    for day, n in np.ndindex(5, 150):
        hour = rng.uniform(1, 4) if n < 50 else rng.uniform(8, 9)
        if day != 2 or not 1.7 < hour < 3:
            rows.append((n, "a", "b", at(day, hour, first), at(day, hour + 0.25, first)))
    model = train(trips(rows, "end_time"), timezone="Europe/Berlin")
    made = generate(model, samples=3000, start="2025-03-29", end="2025-03-31")
    assert made.select("person", DAY).n_unique() == 3000
    for table, change in ((made, date(2025, 3, 30)), (generate(model, scale=5), date(2024, 3, 31))):
        assert table.group_by(DAY).agg(peak=HOUR.mode().first())["peak"].unique().to_list() == [8]
        for column in ("time", "end_time"):
            dates = table.filter(pl.col(column).dt.hour() == 2)[column].dt.date().unique()
            assert len(dates) > 0
            assert change not in dates


def test_more_samples_than_one_long_graph_had_take_later_windows():
    times = [at(day, hour) for day in range(60) for hour in (9, 12.1, 17)]
    model = train(pl.DataFrame({"source": "a", "target": "b", "time": times}), 30)
    assert len(by_date(generate(model, samples=20))) == 20
    dates = by_date(generate(model, samples=200))
    assert (len(dates), min(dates)) == (200, date(2024, 5, 6))


def test_dates_inside_a_week_long_window_are_kept_to():
    table = trips((n, "a", "b", at(day, 8 + n / 40)) for day in range(14) for n in range(40))
    made = generate(train(table, window="1w"), start="2024-05-08", end="2024-05-14")
    assert (min(by_date(made)), max(by_date(made))) == (date(2024, 5, 8), date(2024, 5, 14))


def commuters(days):
    rng = np.random.default_rng(0)
    rides = ((day, n) for day in days for n in range(60) if day % 7 < 5 and rng.random() < 0.8)
    legs = (("a", "b", 8), ("b", "a", 17))
    return trips((n, u, v, at(day, hour + n / 60)) for day, n in rides for u, v, hour in legs)


def test_week_long_windows_follow_each_date_and_stay_in_the_period():
    table = commuters(day for day in range(3, 23) if day != HOLIDAY)  # Thursday to Tuesday
    model = train(table, 250, window="1w")
    real, made = by_date(table), by_date(generate(model, scale=5))
    assert made.keys() == real.keys()
    assert [made[day] / 5 for day in real] == pytest.approx([*real.values()], rel=0.25)
    beyond = by_date(generate(model, start="2024-05-29", end="2024-06-04"))
    assert sorted(day.day for day in beyond) == [3, 4, 29, 30, 31]
    assert min(beyond.values()) > 60


def test_weekends_stay_weekends_after_a_whole_period_of_odd_length():
    model = train(commuters(range(31)), 100, window="all")
    made = generate(model, start="2024-06-06", end="2024-08-06")
    assert made["time"].dt.weekday().unique().sort().to_list() == [1, 2, 3, 4, 5]


def test_a_whole_period_of_months_is_no_longer_than_the_data():
    months = [f"{year}-{month:02}" for year in (2019, 2020) for month in range(1, 13)]
    model = train(
        trips((n, "a", "b", month) for n in range(30) for month in months[n % 4 :: 4]), 40
    )
    assert set(generate(model)["time"]) <= set(months)
    assert len(generate(model, start="2025-01", end="2026-12")) == 180


def test_weekly_dates_stay_on_their_weekday():
    table = trips((n, "a", "b", at(7 * week, 0)) for n in range(30) for week in range(n % 3, 20, 3))
    made = generate(train(table, 10, window="all"))
    assert made["time"].dt.weekday().unique().to_list() == [1]


@pytest.mark.parametrize(
    ("days", "share"),
    [
        (np.flatnonzero(np.random.default_rng(0).random(700) < 0.15), 0.15),
        ([*range(28), *range(336, 364)], 1),  # two months, with a hole between them
    ],
)
def test_far_dates_have_edges_as_often_as_real_ones(days, share):
    schema = prepare(
        dataset_of(trips((n, "a", "b", at(day, 8)) for day in days for n in range(5)))
    )[0]
    plan = Plan(schema, GenerationOptions(seed=0, start="2030-01-01", end="2032-09-26"))
    assert plan.edges == pytest.approx(1000 * 5 * share, rel=0.25)


def test_dates_with_no_clock_keep_their_weekdays_and_their_day():
    days = [(n, day) for n in range(40) for day in range(n % 4, 120, 4) if day % 7 < 5]
    table = trips((n, "a", "b", at(day, 0).date()) for n, day in days)
    assert generate(train(table, 20, window="all"))["time"].dt.weekday().max() == 5
    made = generate(train(table, 1, day_starts="04:00"), start="2024-05-07", end="2024-05-07")
    assert made["time"].unique().to_list() == [date(2024, 5, 7)]


def test_a_condition_leaves_one_long_graph_one_sample_in_each_window():
    rows = [
        ("a", "b", at(n // 10, 8 + n % 10), "tram" if n % 19 == 0 else "bus") for n in range(600)
    ]
    table = pl.DataFrame(rows, ["source", "target", "time", "mode"], orient="row")
    made = generate(train(table, 60, attributes="mode"), where=("mode:tram",), samples=40)
    assert len(by_date(made)) == 40
    assert made["time"].is_sorted()
