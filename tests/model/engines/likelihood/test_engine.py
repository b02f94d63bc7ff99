"""What the default engine learns."""

import numpy as np
import polars as pl
import pytest

from tests.model.making import at, generate, rows_of, train, trips

HOUR = pl.col("time").dt.hour()


def test_shuffled_rows_give_rising_times_within_the_period():
    hours = np.random.default_rng(0).uniform(6, 22, (3, 200, 4))
    rows = [(n, f"s{k}", f"s{k + 1}", at(day, hour)) for (day, n, k), hour in np.ndenumerate(hours)]
    made = generate(train(trips(rows).sample(fraction=1, shuffle=True, seed=0)))
    assert made.select(pl.col("time").diff().over("person").dt.total_seconds().min()).item() >= 0
    assert at(0, 0) <= made["time"].min() < made["time"].max() < at(3, 0)
    assert made.select(HOUR.is_between(6, 21).mean()).item() > 0.97


def test_round_trips_keep_their_chain_and_direction():
    starts = np.random.default_rng(0).uniform(7, 9, 500)
    legs = list(enumerate(["AB", "BC", "CA"]))
    made = generate(
        train(
            trips(
                (n, *leg, at(0, hour + 3 * k)) for n, hour in enumerate(starts) for k, leg in legs
            )
        )
    )
    chained = pl.col("source") == pl.col("target").shift().over("person")
    assert made.select(chained.mean()).item() >= 0.95
    assert (made["source"] + made["target"]).is_in(["AB", "BC", "CA"]).mean() >= 0.95


def test_two_peaks_stay_apart():
    hours = np.random.default_rng(0).normal([8, 18], 0.4, (600, 2)).flatten()
    made = generate(train(trips((n, "a", "b", at(0, hour)) for n, hour in enumerate(hours))))
    for low, high in ((6, 9), (16, 19)):
        assert 0.45 <= made.select(HOUR.is_between(low, high).mean()).item() <= 0.55
    assert made.select(HOUR.is_between(11, 14).mean()).item() < 0.02


def test_long_samples_do_not_crowd_the_end_of_the_window():
    rng = np.random.default_rng(0)
    bursts = rng.lognormal(0, 2, (40, 151)).cumsum(1)
    times = (bursts / bursts[:, -1:])[:, :-1].round(5)
    table = pl.DataFrame(
        {
            "sample": np.repeat(np.arange(40), 150),
            "source": "a",
            "target": "b",
            "time": times.flatten(),
        }
    )
    made = generate(train(table), scale=3)
    assert (made["time"] > 0.95).mean() == pytest.approx((times > 0.95).mean(), abs=0.04)
    assert (made["time"] > 0.999).mean() < 0.01


def test_in_a_long_window_a_rider_keeps_a_home_a_workplace_and_an_hour():
    rng, rows = np.random.default_rng(0), []
    for person in range(120):
        (home, work), hour = rng.choice(30, 2, replace=False), rng.uniform(6, 11)
        for day in (day for day in range(21) if day % 7 < 5 and rng.random() < 0.9):
            rows.append((person, home, work, at(day, hour + rng.normal(0, 0.1))))
            rows.append((person, work, home, at(day, hour + 8 + rng.normal(0, 0.1))))
    made = generate(train(trips(rows), 400, window="all"))
    assert made["person"].n_unique() == 120
    pair = pl.concat_str("source", "target", separator=" ")
    riders = made.group_by("person").agg(
        favourite=pair.unique_counts().max() / pl.len(),
        spread=(pl.col("time").dt.time().cast(int) / 3.6e12).filter(HOUR < 12).std(),
    )
    assert riders["favourite"].mean() == pytest.approx(0.5, abs=0.07)
    assert riders["spread"].median() < 0.5  # across riders it is 1.4 hours
    assert (made["time"].dt.weekday() > 5).mean() < 0.05


def test_contacts_last_and_are_never_doubled_within_a_tick():
    rng, rows = np.random.default_rng(0), []
    for sample in range(60):
        contacts = set()
        for tick in range(20):
            contacts = {pair for pair in contacts if rng.random() < 0.8}
            contacts.add(tuple(sorted(rng.choice(25, 2, replace=False).tolist())))
            rows += [(sample, *pair, 20 * tick) for pair in sorted(contacts)]
    table = pl.DataFrame(rows, ["sample", "source", "target", "time"], orient="row")
    made = generate(train(table, 250, directed=False)).cast(pl.Int64)

    def lasting(edges):
        later = edges.with_columns(pl.col("time") + 20)
        return len(edges.join(later, on=edges.columns)) / len(edges)

    assert not made.is_duplicated().any()
    assert (made["source"] < made["target"]).all()
    assert lasting(made) == pytest.approx(lasting(table), abs=0.08)


def test_a_large_graph_keeps_its_flows_in_memory_that_follows_its_edges():
    rng = np.random.default_rng(0)
    source = np.r_[np.arange(20_000), rng.integers(300, size=5000)]
    target = (source * 7 + 1) % 20_000
    table = trips(
        (n, u, v, at(n % 5, 6 + n % 900 / 60))
        for n, (u, v) in enumerate(zip(source, target, strict=True))
    )
    model = train(table)
    made = generate(model).cast({"source": int, "target": int}).filter(pl.col("source") < 300)
    assert len(model.to_bytes()) < 10**7  # a table of node by node would take 1.6 GB
    assert (made["target"] == (made["source"] * 7 + 1) % 20_000).mean() > 0.7


def test_one_sample_of_thousands_of_edges_trains_and_comes_back_whole():
    rng = np.random.default_rng(0)
    ends = {end: rng.integers(10, size=1500) for end in ("source", "target")}
    model = train(pl.DataFrame({"sample": 0, **ends, "time": rng.random(1500).round(4)}), 120)
    made = rows_of(model)
    assert (len(made), made["sample"].n_unique()) == (1500, 1)
    assert (made["source"] == made["target"]).mean() == pytest.approx(0.1, abs=0.06)


@pytest.mark.parametrize("each_day", [800, 20_000])
def test_a_busy_system_with_no_rider_ids_keeps_its_hours(each_day):
    rng, days = np.random.default_rng(0), 40_000 // each_day
    hours = (
        rng.normal([8, 17.5], [1.2, 2], (days, each_day // 2, 2)).clip(0, 23.9).reshape(days, -1)
    )
    seconds = ((np.arange(days)[:, None] * 24 + hours) * 3600).flatten().astype(int)
    ends = {end: rng.integers(20, size=len(seconds)) for end in ("source", "target")}
    table = pl.DataFrame({**ends, "time": pl.from_epoch(pl.Series(seconds + 1_700_006_400))})
    made = generate(train(table, 400, window="1d"))
    real, ours = (np.bincount(each["time"].dt.hour(), minlength=24) for each in (table, made))
    assert made["time"].is_sorted()
    assert np.abs(ours - real).sum() / 2 < 0.05 * len(table)
    assert ours[23] < 2 * real[23]
