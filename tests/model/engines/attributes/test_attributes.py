"""End times, attributes, labels and conditions."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from tests.model.making import at, dataset_of, generate, train, trips
from tggan.model.errors import InputError
from tggan.model.preparation import prepare

MINUTES = {"b": 10, "c": 40}  # from and to the stop "a"
DATE = pl.col("time").dt.date()
LASTED = (pl.col("end_time") - pl.col("time")).dt.total_seconds() / 60
ATTRIBUTES = ["pass", "weight", "fare", "mode"]


@pytest.fixture(scope="module")
def real():
    """Out and back. Students leave later, the fare follows the stop, and one trip never ends."""
    rng, rows = np.random.default_rng(0), []
    for day, person in np.ndindex(4, 200):
        stop, student = "bc"[person % 2], person % 5 == 0
        hour = rng.normal(12 if student else 8, 0.4)
        for ends in (("a", stop), (stop, "a")):
            lasted = MINUTES[stop] / 60 * rng.lognormal(0, 0.1)
            marks = ("student" if student else "adult", 50 + person / 4, MINUTES[stop] / 8)
            mode = rng.choice(["bus", "tram", None], p=[0.7, 0.2, 0.1])
            rows.append([person, *ends, at(day, hour), at(day, hour + lasted), *marks, mode])
            hour += lasted + rng.exponential(0.5) + 0.01
    rows[1][4] = at(200, 0)
    return trips(rows, "end_time", *ATTRIBUTES)


@pytest.fixture(scope="module")
def model(real):
    return train(real, 300, attributes=",".join(ATTRIBUTES))


@pytest.fixture(scope="module")
def made(model):
    return generate(model, scale=3)


def test_the_output_has_the_uploads_columns(real, made):
    assert made.schema == real.cast({"person": pl.Int64}).schema


@pytest.mark.parametrize("engine", ["likelihood", "adversarial"])
def test_a_trip_ends_after_it_starts_and_before_the_next_even_untrained(real, engine):
    made = generate(train(real, 1, engine), scale=3)
    pause = pl.col("time") - pl.col("end_time").shift().over("person")
    assert made.select(LASTED.min()).item() > 0
    assert made.select(pause.dt.total_seconds().min()).item() > 0


def test_durations_follow_the_pair_and_ignore_the_absurd_one(made):
    for stop, minutes in MINUTES.items():
        outward = made.filter(source="a", target=stop)
        assert outward.select(LASTED.mean()).item() == pytest.approx(minutes, rel=0.06)
    assert made.select(LASTED.max()).item() < 120


def test_attributes_that_were_constant_in_a_sample_still_are(made):
    distinct = made.group_by("person", DATE).agg(pl.col("pass", "weight", "mode").n_unique())
    assert distinct.select(pl.col("pass", "weight", "mode").max()).row(0) == (1, 1, 2)


def test_attributes_are_learned_with_the_trip(made):
    hours = made.group_by("pass").agg(pl.col("time").dt.hour().median())
    assert dict(hours.iter_rows()) == {"adult": 8, "student": 12}
    assert (made.filter(target="c")["fare"] == 5).mean() > 0.95
    assert made["mode"].null_count() / len(made) == pytest.approx(0.1, abs=0.03)


def test_numbers_keep_their_range_and_decimals(real, made):
    weight = made["weight"]
    assert real["weight"].min() <= weight.min() < weight.max() <= real["weight"].max()
    assert weight.mean() == pytest.approx(real["weight"].mean(), rel=0.02)
    assert (weight.round(2) == weight).all()


@pytest.mark.parametrize(("column", "value"), [("pass", "student"), ("mode", "tram")])
def test_a_condition_gives_that_part_of_the_data(real, model, column, value):
    where = (f"{column}:{value}",)
    made = generate(model, where=where, scale=4)
    assert made[column].unique().to_list() == [value]
    assert len(made) == pytest.approx(4 * (real[column] == value).sum(), rel=0.15)
    assert generate(model, where=where, samples=333).select("person", DATE).n_unique() == 333


def test_an_unknown_value_is_refused_with_the_known_ones(model):
    with pytest.raises(InputError, match='"adult", "student"'):
        generate(model, where=("pass:senior",))


def test_names_and_durations_are_rebuilt_from_ids_and_times(real):
    table = real.select(
        "person",
        start_time="time",
        end_time="end_time",
        start_station_id="source",
        start_station_name=pl.format("{} Street", pl.col("source").str.to_uppercase()),
        end_station_id="target",
        duration=(60 * LASTED).round().cast(pl.Int64),
    )
    made = generate(train(table, 10))
    assert made.columns == table.columns
    assert (
        made["start_station_name"] == made["start_station_id"].str.to_uppercase() + " Street"
    ).all()
    assert (made["duration"] == (made["end_time"] - made["start_time"]).dt.total_seconds()).all()


def test_coordinates_give_a_pair_that_was_never_seen_its_duration():
    """Stops lie on a line, five minutes apart. No real pair is ridden more than once."""
    rng = np.random.default_rng(0)
    pairs = [divmod(int(cell), 60) for cell in rng.choice(3600, 600, replace=False)]
    rows = [
        (n, f"s{u}", f"s{v}", at(0, 6 + n / 100), at(0, 6 + n / 100 + abs(u - v) / 12))
        for n, (u, v) in enumerate(pairs)
        if u != v
    ]
    nodes = pl.DataFrame(
        {"stop": [f"s{n}" for n in range(60)], "lat": np.arange(60) / 100, "lon": 0.0}
    )
    made = generate(train(trips(rows, "end_time"), nodes=nodes), scale=3)
    apart = (
        pl.col("source").str.slice(1).cast(int) - pl.col("target").str.slice(1).cast(int)
    ).abs()
    unseen = made.join(trips(rows, "end_time"), on=["source", "target"], how="anti")
    assert len(unseen) > 100
    assert unseen.select(pl.corr(apart, LASTED)).item() > 0.9


def test_trips_that_were_never_closed_change_neither_durations_nor_their_grid():
    ends = [
        datetime(9999, 12, 31, 23, 59, 59) if n % 20 == 0 else at(0, (n + 5 + n % 26) / 60)
        for n in range(600)
    ]
    table = trips(((n, "a", "b", at(0, n / 60), end) for n, end in enumerate(ends)), "end_time")
    made = generate(train(table, 20, timezone="Europe/Berlin"), scale=3)
    assert set(made.select(LASTED).to_series()) <= set(range(5, 31))


@pytest.mark.parametrize("step", [0.05, 50, 1e-12])
def test_numbers_with_many_values_stay_on_their_steps(step):
    table = trips(
        ((n, "a", "b", at(0, 8 + n / 60), round((n - 99) * step, 14)) for n in range(400)), "fare"
    )
    steps = generate(train(table, 1, attributes="fare"))["fare"].to_numpy() / step
    assert steps == pytest.approx(steps.round(), abs=1e-6)
    assert -99 <= steps.round().min() < -80 < 280 < steps.round().max() <= 300


def test_a_stop_seen_on_one_side_keeps_each_label_in_its_own_column():
    n = pl.int_range(400, eager=True)
    table = pl.DataFrame({"start_station_id": n % 8, "end_station_id": n % 9, "time": n}).select(
        "time",
        "start_station_id",
        pl.format("Stop {}", "start_station_id").alias("start_station_name"),
        pl.format("Z{}", pl.col("start_station_id") % 3).alias("start_zone"),
        "end_station_id",
        pl.format("Z{}", pl.col("end_station_id") % 3).alias("end_zone"),
        pl.format("Stop {}", "end_station_id").alias("end_station_name"),
    )
    schema = prepare(dataset_of(table))[0]
    last = {
        each.name: schema.nodes.labels[each.key][8] for each in schema.layout.having("source_label")
    }
    assert last == {"start_station_name": "Stop 8", "start_zone": "Z2"}


@pytest.mark.parametrize("minutes", [[0], [30, 60, 120]])
def test_a_few_fixed_durations_stay_the_only_ones(minutes):
    rows = [
        (n, "a", "b", at(0, n / 60), at(0, (n + minutes[n % len(minutes)]) / 60))
        for n in range(600)
    ]
    made = generate(train(trips(rows, "end_time"), 20))
    assert set(made.select(LASTED).to_series()) == set(minutes)
