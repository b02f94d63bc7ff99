"""What a private model keeps of how trips, nodes and attributes depend on each other."""

import numpy as np
import polars as pl
import pytest

from tests.model.making import MONDAY, dataset_of, generate, train
from tests.model.privacy.riders import tables_of
from tggan.model.errors import InputError
from tggan.model.marginals.estimation.flows import node_volumes
from tggan.model.marginals.noisy import Noisy
from tggan.model.options.training import TrainingOptions
from tggan.model.privacy.describing import guarantee_of
from tggan.model.training import train_privately

MINUTES = (pl.col("end_time") - pl.col("time")).dt.total_minutes()


def table(rng, person, source, target, hour, **more):
    minutes = rng.integers(14, size=len(person)) * 1440 + np.rint(hour * 60)
    columns = {"person": person, "source": source, "target": target}
    time = MONDAY + pl.duration(minutes=pl.Series(minutes))
    return pl.DataFrame(columns).with_columns(time=time).with_columns(**more)


def private(real, unit="person", **options):
    tables = tables_of(dataset_of(real, **options), unit)
    return train_privately(tables.marginals, TrainingOptions(seed=0)), guarantee_of(tables)


@pytest.fixture(scope="module")
def fares():
    rng, person = np.random.default_rng(0), np.arange(2000).repeat(3)
    casual, cash = person % 3 == 0, rng.random(len(person)) < 0.3
    minutes = np.rint(np.where(casual, 20, 8) * rng.lognormal(0, 0.3, len(person)))
    fare, tip = 2 + minutes / 2, np.where(cash, 0, rng.integers(50, 400, len(person)) / 100)
    attributes = {
        "kind": np.where(casual, "casual", "member"),
        "plan": np.where(casual, "day", np.where(person % 2, "month", "year")),
        "payment": np.where(cash, "cash", "card"),
        "fare": fare,
        "tip": tip,
        "total": (fare + tip).round(2),
    }
    ends = rng.choice(list("ABCDE"), (2, len(person)))
    real = table(rng, person, *ends, rng.uniform(6, 21, len(person)))
    end = pl.col("time") + pl.duration(minutes=pl.Series(minutes))
    return real.with_columns(end_time=end, **{k: pl.Series(v) for k, v in attributes.items()})


@pytest.mark.parametrize(("privately", "most"), [(True, 0.05), (False, 0.01)])
def test_attributes_follow_each_other_and_the_duration(fares, privately, most):
    model = private(fares)[0] if privately else train(fares, engine="marginals")
    made = generate(model)
    assert ((made["kind"] == "casual") != (made["plan"] == "day")).mean() < most
    assert (made.filter(payment="cash")["tip"] > 0).mean() < most
    assert (made["total"] - made["fare"] - made["tip"]).abs().max() < 1e-9
    assert made.select(pl.corr("fare", MINUTES, method="spearman")).item() > 0.8
    assert made.select(MINUTES.max()).item() < 3 * fares.select(MINUTES.max()).item()
    usual = dict(made.group_by("kind").agg(MINUTES.median()).iter_rows())
    assert usual == pytest.approx({"casual": 20, "member": 8}, rel=0.15)
    with pytest.raises(InputError, match="sum of other columns"):
        generate(model, where=("total:10",))


def test_the_legs_of_a_day_keep_their_order_and_never_share_a_time():
    rng, person, leg = np.random.default_rng(0), np.arange(1000).repeat(3), np.tile([0, 1, 2], 1000)
    hour = person % 14 * 24 + 7 + person % 5 + leg + (leg == 2) * (person % 3)
    ends = dict(zip(("source", "target"), rng.choice(list("ABCD"), (2, 3000)), strict=True))
    real = pl.DataFrame({"person": person, **ends}).with_columns(
        time=MONDAY + pl.duration(hours=pl.Series(hour)),
        leg=pl.Series(["first", "second", "third"]).gather(leg),
    )
    made = generate(private(real)[0])
    days = made.group_by("person", pl.col("time").dt.date()).agg(pl.col("leg").str.join(" "))
    assert (days["leg"] == "first second third").mean() > 0.9
    assert not made.select("person", "time").is_duplicated().any()


def test_a_station_fills_in_the_morning_and_a_depot_never_sends():
    rng, person = np.random.default_rng(0), np.arange(2000).repeat(4)
    early, other = rng.random(8000) < 0.5, rng.choice(list("ABCDEF"), (2, 8000))
    source = np.where(~early & (rng.random(8000) < 0.4), "rail", other[0])
    target = np.where(early & (rng.random(8000) < 0.5), "rail", other[1])
    target = np.where(rng.random(8000) < 0.1, "depot", target)
    real = table(rng, person, source, target, np.where(early, 7, 16) + 2 * rng.random(8000))
    made = generate(private(real)[0])

    def net(rows):
        morning = rows.filter(pl.col("time").dt.hour() < 12)
        return (morning["target"] == "rail").sum() - (morning["source"] == "rail").sum()

    assert net(made) == pytest.approx(net(real), rel=0.15)
    assert (made["target"] == "depot").mean() == pytest.approx(0.1, abs=0.02)
    assert "depot" not in made["source"]


def test_a_node_that_is_clearly_one_way_never_sends():
    leaving, arriving = np.array([[100.0, 60, 700, 5000], [900, 400, 1600, 5000]])
    tables = {"source": Noisy(leaving, 200), "target": Noisy(arriving, 200)}
    tables["balance"] = Noisy(np.stack([0 * leaving, arriving - leaving]), 100)
    assert (node_volumes(tables, leaving + arriving)[0] > 0).tolist() == [False, True, True, True]


def test_a_kept_stop_has_its_own_volume_and_the_dropped_ones_are_shown():
    rng, person = np.random.default_rng(0), np.arange(2000).repeat(3)
    shared, own = rng.choice(list("ABC"), (2, 6000)), np.char.add("home ", person.astype(str))
    ends = np.where(rng.random((2, 6000)) < 0.6, own, shared)
    real = table(rng, person, *ends, rng.uniform(6, 21, 6000))
    model, guarantee = private(real)
    made = generate(model)
    assert set(made["source"]) == {"A", "B", "C", "other"}
    for end in ("source", "target"):
        assert (made[end] == "A").sum() == pytest.approx((real[end] == "A").sum(), rel=0.15)
    assert guarantee.accuracy.dropped_share == pytest.approx(1 - 0.4**2, abs=0.05)


def test_trips_between_dropped_stops_give_no_kept_stop_a_round_trip():
    rng, person = np.random.default_rng(0), np.arange(2000).repeat(3)
    source = rng.integers(4, size=6000)
    shared = np.stack([source, (source + rng.integers(1, 4, 6000)) % 4]).astype(str)
    own = np.char.add([["home "], ["work "]], person.astype(str))
    real = table(rng, person, *np.where(rng.random((2, 6000)) < 0.6, own, shared), 6 + source)
    loops = generate(private(real)[0]).filter(pl.col("source") == pl.col("target"))
    assert set(loops["source"]) == {"other"}
    assert len(loops) / len(real) == pytest.approx(0.6**2, abs=0.06)


@pytest.mark.parametrize("share", [0.2, 0.06])
def test_rows_that_are_protected_alone_keep_their_round_trips(share):
    rng = np.random.default_rng(0)
    source, other = rng.integers(8, size=4000), rng.integers(1, 8, 4000)
    target = (source + other * (rng.random(4000) > share)) % 8
    real = table(rng, np.arange(4000), source, target, rng.uniform(6, 21, 4000)).drop("person")
    made = generate(private(real, "row")[0])
    assert (made["source"] == made["target"]).mean() == pytest.approx(share, rel=0.15)


def test_thousands_of_places_keep_their_visitors():
    rng, person = np.random.default_rng(0), np.arange(600).repeat(20)
    own = (rng.zipf(1.3, (600, 3)) + rng.integers(3000, size=(600, 3))) % 3000
    ends = own[person, rng.integers(3, size=(2, len(person)))]
    real = table(rng, person, *ends, rng.uniform(6, 21, len(person)))
    made = generate(train(real, engine="marginals"))
    assert made["source"].n_unique() > 0.7 * real["source"].n_unique() > 700
    assert made.group_by("person").agg(pl.col("source").n_unique())["source"].median() <= 5


@pytest.mark.parametrize("people", [1500, 400])
def test_a_round_of_stops_keeps_its_order(people):
    rng, (person, leg) = np.random.default_rng(0), np.divmod(np.arange(3 * people), 3)
    hour = person % 14 * 24 + np.sort(rng.uniform(6, 20, (people, 3))).ravel()
    stops = pl.Series(list("ABCA"))
    real = pl.DataFrame({"person": person, "source": stops[leg], "target": stops[leg + 1]})
    made = generate(
        private(real.with_columns(time=MONDAY + pl.duration(minutes=pl.Series(hour * 60))))[0]
    )
    days = made.group_by("person", pl.col("time").dt.date()).agg(pl.col("source").str.join(""))
    assert (days["source"] == "ABC").mean() > 0.9


def test_a_few_very_long_days_leave_the_hours_of_the_others():
    rng = np.random.default_rng(0)
    lengths = np.r_[rng.geometric(0.45, 3000), 30, 50]
    day = np.arange(len(lengths)).repeat(lengths)
    ends = rng.choice(list("ABCDE"), (2, len(day)))
    minutes = day % 2 * 1440 + rng.normal(900, 240, len(day)).clip(0, 1439).astype(int)
    real = pl.DataFrame({"bike_id": day // 2, "source": ends[0], "target": ends[1]})
    real = real.with_columns(time=MONDAY + pl.duration(minutes=pl.Series(minutes)))
    made = generate(train(real, steps=8, engine="marginals"))
    late = [(each["time"].dt.hour() >= 21).mean() for each in (real, made)]
    assert late[1] == pytest.approx(late[0], abs=0.025)


def test_without_privacy_windows_under_a_day_keep_their_own_hours():
    rng, person = np.random.default_rng(0), np.arange(300).repeat(10)
    early = rng.random(3000) < 0.5
    ends = np.where(early, [["home"], ["work"]], [["work"], ["home"]])
    real = table(rng, person, *ends, np.where(early, 7, 17) + rng.random(3000))
    made = generate(train(real, engine="auto", window="6h"))
    assert made["time"].dt.hour().is_in([7, 17]).mean() > 0.9
