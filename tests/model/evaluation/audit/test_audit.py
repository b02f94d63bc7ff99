import numpy as np
import polars as pl
import pytest

from tests.model.evaluation import trips
from tests.model.evaluation.trips import MONDAY, PERSON, dataset_of, rows_of
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.evaluation.audit import audit
from tggan.model.evaluation.comparison import compare

REPLAYS = {
    "as it is": lambda real, honest: real,
    "shifted": lambda real, honest: trips.moved(real, 17 * 60),
    "shifted for each person": lambda real, honest: trips.moved_by_person(real),
    "with noise in each time": lambda real, honest: trips.jittered(real),
    "a twentieth alone": lambda real, honest: trips.with_a_twentieth_of(real, honest.clear()),
    "a twentieth among honest rows": trips.with_a_twentieth_of,
    "a twentieth, shifted": lambda real, honest: trips.with_a_twentieth_of(
        trips.moved_by_person(real), honest
    ),
}


def audited(real, synthetic, unseen=None, **reading):
    return audit(compare(dataset_of(real, **reading), synthetic, unseen))


def by_name(found):
    return {level.name: level for level in found.copies}


@pytest.mark.parametrize("replay", REPLAYS)
@pytest.mark.parametrize("holds_out", [True, False])
def test_a_generator_that_replays_training_data_fails(replay, holds_out):
    real, honest = trips.two_crowds()
    unseen = trips.a_tenth(real) if holds_out else None
    learned = real.filter(~unseen) if holds_out else real

    found = audited(real, REPLAYS[replay](learned, honest), unseen)

    assert found.outcome == "failed"
    assert "one-off journeys" in found.summary


def test_a_replay_with_other_node_names_does_not_pass():
    real, _ = trips.two_crowds()
    renamed = real.with_columns(pl.col("source", "target").cast(pl.String) + " stop")

    found = audited(real, renamed)

    assert found.outcome == "too_little_data"
    assert "other names" in found.summary


@pytest.mark.parametrize("replay", ["as it is", "shifted", "a twentieth among honest rows"])
def test_a_replay_fails_also_in_whole_minutes_with_no_end_times(replay):
    real, honest = (
        rows.drop("end_time").with_columns(pl.col("time") // 60 * 60) for rows in trips.two_crowds()
    )

    assert audited(real, honest).outcome == "passed"
    assert audited(real, REPLAYS[replay](real, honest)).outcome == "failed"


@pytest.mark.parametrize("step", [1, 60])
def test_a_shifted_replay_of_single_trips_fails(step):
    real, honest = (
        rows.drop("end_time").with_columns(
            person=pl.int_range(pl.len()), time=pl.col("time") // step * step
        )
        for rows in trips.two_crowds()
    )

    assert audited(real, honest).outcome == "passed"
    assert audited(real, trips.moved(real, 3 * DAY + 197 * 60)).outcome == "failed"


def test_a_replay_of_one_long_graph_fails():
    real, honest = (rows.drop("person") for rows in trips.two_crowds())
    honest = trips.jittered(honest)

    assert audited(real, honest).outcome == "passed"
    assert audited(real, trips.moved(real, 17 * 60)).outcome == "failed"


def test_other_people_of_the_same_city_pass_every_test():
    real, honest = trips.two_crowds()

    found = audited(real, honest, trips.a_tenth(real))

    assert found.outcome == found.membership.outcome == found.closeness.outcome == "passed"
    assert found.membership.score == pytest.approx(0.5, abs=0.1)
    assert found.closeness.score == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("stops", [24, 400])
def test_habits_that_recur_on_other_days_are_no_copies(stops):
    real, later = trips.two_fortnights(people=400, stops=stops)

    found = audited(real, later)

    assert {level.outcome for level in found.copies} == {"passed"}
    assert by_name(found)["hour"].copied > 50  # by habit alone, as the decoys show


def test_the_real_people_on_other_days_fail_though_no_journey_is_theirs():
    found = audited(*trips.two_fortnights(people=400, stops=400))

    assert found.outcome == found.people.outcome == "failed"
    assert "the routines of" in found.summary


def test_a_tenth_of_the_real_people_among_others_earn_a_caution():
    real, later = trips.two_fortnights(people=1200, stops=400)
    real, honest = real.filter(PERSON % 2 == 0), later.filter(PERSON % 2 == 1)

    assert audited(real, honest).people.outcome == "passed"
    assert audited(real, pl.concat([honest, later.filter(PERSON % 20 == 0)])).outcome == "caution"


@pytest.mark.parametrize("days", [5, 7, 21])
def test_commuters_who_keep_to_the_second_are_no_copies(days):
    person, day = np.indices((300, days)).reshape(2, -1)
    rides = np.random.default_rng(0).random((2, len(day))) < np.where(day % 7 < 5, 0.9, 0.02)
    time = MONDAY + day * DAY + 8 * HOUR + 7 * person
    everyday = rows_of(person=person, source=person, target=person + 1, time=time)

    found = audited(everyday.filter(rides[0]), everyday.filter(rides[1]))

    assert "failed" not in {level.outcome for level in found.copies}


def test_membership_is_found_where_habits_give_people_away():
    real, later = trips.two_fortnights(people=400, stops=400)

    found = audited(real, later.filter(~trips.a_tenth(later)), trips.a_tenth(real))

    assert found.membership.score > 0.9
    assert found.closeness.score > 0.7
    assert "which people it learned from" in found.summary
    assert all(level.outcome == "passed" for level in found.copies)


def test_membership_is_not_claimed_where_nobody_was_held_out():
    found = audited(*trips.two_crowds())

    assert found.membership.outcome == found.closeness.outcome == "not_run"
    assert "Membership was not tested" in found.summary


def test_a_few_journeys_are_too_little_to_pass_but_enough_to_fail():
    real, honest = (rows.filter(PERSON < 12) for rows in trips.two_crowds())

    assert audited(real, honest).outcome == "too_little_data"
    assert audited(real, real).outcome == "failed"


def test_no_output_is_no_pass():
    real, _ = trips.two_crowds()

    assert audited(real, real.clear(), trips.a_tenth(real)).outcome == "too_little_data"


def test_two_rides_on_one_day_are_distinct_by_the_hour_and_alike_by_the_day():
    times = [MONDAY + 8 * HOUR + 600, MONDAY + 17 * HOUR + 600]
    real = rows_of(person=[1, 2], source=["A", "A"], target=["B", "B"], time=times)

    levels = by_name(audited(real, real))

    assert (levels["hour"].distinct, levels["day"].distinct) == (2, 1)


def test_a_blurred_generator_that_covers_every_rare_route_is_no_copier():
    def round_trips(chances, seed):
        rng = np.random.default_rng(seed)
        stops = rng.choice(12, (12_000, 3), p=chances / chances.sum())
        return rows_of(
            person=np.arange(stops.size) // 3,
            source=stops.ravel(),
            target=np.roll(stops, -1, axis=1).ravel(),
            time=MONDAY + np.sort(rng.integers(DAY, size=stops.shape)).ravel(),
        )

    found = audited(round_trips(0.4 ** np.arange(12), 0), round_trips(np.ones(12), 1))

    route = by_name(found)["route"]
    assert route.copied > 1.5 * route.by_other_people
    assert route.decoys == pytest.approx(route.copied, rel=0.2)
    assert found.outcome == "passed"
