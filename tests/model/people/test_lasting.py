"""Synthetic people keep their id, places and habits, and join and leave."""

import numpy as np
import polars as pl
import pytest

from tests.model.making import MONDAY, dataset_of, rows_of, train
from tests.model.privacy.riders import tables_of
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.generation import plan
from tggan.model.marginals.sampling import days as sampler
from tggan.model.options.training import TrainingOptions
from tggan.model.synthesizer import Synthesizer
from tggan.model.training import train_privately

PEOPLE, DAYS, STOPS = 1500, 42, 12
DATE = pl.col("time") // DAY


@pytest.fixture(scope="module")
def real():
    """Each commutes between two stops at an hour of their own, for some weeks."""
    rng = np.random.default_rng(0)
    joins, stays = rng.integers(-20, DAYS, PEOPLE), rng.integers(7, 50, PEOPLE)
    chance, hour = rng.beta(0.8, 1.5, PEOPLE), rng.uniform(6, 10, PEOPLE)
    home, day = rng.integers(STOPS, size=PEOPLE), np.arange(DAYS)[:, None]
    work = (home + rng.integers(1, STOPS, PEOPLE)) % STOPS
    there = (joins <= day) & (day < joins + stays) & (rng.random((DAYS, PEOPLE)) < chance)
    day, person = np.nonzero(there)
    # A few ride home overnight, until after others have set out.
    minutes = np.where(rng.random(len(day)) < 0.05, 14 * 60, 15)
    legs = []
    for source, target, later, lasts in ((home, work, 0, 15), (work, home, 9, minutes)):
        start = day * 1440 + np.rint(60 * (hour[person] + later) + rng.normal(0, 5, len(day)))
        columns = {"person": person, "source": source[person], "target": target[person]}
        times = {"time": start, "end_time": start + np.minimum(lasts, 1439 + 300 - start % 1440)}
        times = {key: MONDAY + pl.duration(minutes=pl.Series(each)) for key, each in times.items()}
        kind = pl.Series(np.where(person % 4, "adult", "student"))
        legs.append(pl.DataFrame(columns).with_columns(**times, ticket=kind))
    return pl.concat(legs)


@pytest.fixture(scope="module")
def private(real):
    tables = tables_of(dataset_of(real), epsilon=20.0)  # as a city of 6,000 has at the default
    model = train_privately(tables.marginals, TrainingOptions(seed=0))
    return Synthesizer.from_bytes(model.to_bytes())


@pytest.fixture(scope="module", params=["private", "marginals", "likelihood"])
def model(request, real):
    if request.param == "private":
        return request.getfixturevalue("private")
    return train(real, 60, request.param)


def people(rows):
    pair = pl.col("source").cast(pl.String).cast(int) + pl.col("target").cast(pl.String).cast(int)
    first = (pl.col("time") % DAY).filter(DATE.is_first_distinct())
    return (
        rows.sort("time")
        .group_by("person")
        .agg(
            days=DATE.n_unique(),
            favourite=pair.filter(DATE.is_first_distinct()).unique_counts().max() / DATE.n_unique(),
            spread=(first - first.median()).abs().median() / HOUR,
        )
    )


def retention(rows, weeks):
    seen = rows.select("person", week=(DATE - DATE.min()) // 7).unique()
    again = seen.join(seen.with_columns(pl.col("week") - weeks), on=["person", "week"])
    return len(again) / len(seen)


def test_people_come_back_as_real_ones_do(real, model):
    made, rows = rows_of(model), dataset_of(real).rows
    assert made["person"].n_unique() == pytest.approx(rows["person"].n_unique(), rel=0.1)
    for weeks in (1, 3):
        assert retention(made, weeks) == pytest.approx(retention(rows, weeks), abs=0.08)
    heavy = [people(each)["days"].quantile(0.9) for each in (made, rows)]
    assert heavy[0] == pytest.approx(heavy[1], rel=0.2)


def test_a_person_has_their_own_places_hour_and_attribute(model):
    made = rows_of(model)
    days = made.group_by("sample", maintain_order=True).agg(pl.col("person").first())
    mixed = made.drop("person").join(days.with_columns(pl.col("person").shuffle(0)), on="sample")
    own, chance = (people(each).filter(pl.col("days") >= 8).median() for each in (made, mixed))
    # A network's days are only matched to people.
    more = 1.3 if model.network else 2
    assert own["favourite"].item() > more * chance["favourite"].item()
    assert own["spread"].item() < chance["spread"].item() / more
    (ticket,) = model.schema.attributes
    assert made.select(pl.col(ticket.key).n_unique().over("person").max()).item() == 1


def test_a_trip_into_the_next_day_ends_before_that_days_first(model, monkeypatch):
    monkeypatch.setattr(plan, "LARGEST_CHUNK_EDGES", 5000)
    made = rows_of(model, scale=2).sort("time")
    assert made.select((pl.col("end_time") // DAY > DATE).mean()).item() > 0.005
    assert (
        made.select((pl.col("time") - pl.col("end_time").shift()).over("person").min()).item() > 0
    )


@pytest.mark.parametrize("scale", [0.3, 2.5])
@pytest.mark.parametrize(
    "dates", [("05-06", "05-19", "05-20", "06-02"), ("09-01", "09-09", "09-10", "09-20")]
)
def test_two_periods_have_the_same_people_as_both_together(private, scale, dates):
    def days(start, end):
        made = rows_of(private, scale=scale, start=f"2024-{start}", end=f"2024-{end}")
        return set(made.select("person", "time", "source").iter_rows())

    first, second = days(*dates[:2]), days(*dates[2:])
    assert first | second == days(dates[0], dates[3])
    assert {each[0] for each in first} & {each[0] for each in second}


def test_days_are_the_same_whichever_others_are_drawn_beside_them(private, monkeypatch):
    whole = rows_of(private)
    monkeypatch.setattr(plan, "LARGEST_CHUNK_EDGES", 7000)
    monkeypatch.setattr(sampler, "BATCH_DAYS", 300)
    assert rows_of(private).equals(whole)


def test_scale_multiplies_people_and_not_their_trips(private):
    one, *others = (people(rows_of(private, scale=scale)) for scale in (1, 0.5, 3.5))
    assert [len(each) / len(one) for each in others] == pytest.approx([0.5, 3.5], rel=0.08)
    assert [each["days"].mean() for each in others] == pytest.approx(
        [one["days"].mean()] * 2, rel=0.08
    )


def test_years_later_the_population_still_turns_over_at_its_rate(private):
    now, later = rows_of(private), rows_of(private, start="2027-05-03", end="2027-06-13")
    assert later["person"].n_unique() == pytest.approx(now["person"].n_unique(), rel=0.25)
    assert retention(later, 3) == pytest.approx(retention(now, 3), abs=0.06)
    assert later["person"].is_in(now["person"].implode()).mean() < 0.25


def test_a_condition_on_people_gives_whole_people(private):
    made, all_ = rows_of(private, where=("ticket:student",)), rows_of(private)
    (ticket,) = private.schema.attributes
    students = all_.filter(pl.col(ticket.key) == "student")
    assert made[ticket.key].unique().to_list() == ["student"]
    assert len(made) == pytest.approx(len(students), rel=0.15)
    assert people(made)["days"].mean() == pytest.approx(people(students)["days"].mean(), rel=0.15)
