import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.evaluation import trips
from tests.model.evaluation.trips import MONDAY, PERSON, dataset_of, rows_of
from tggan.model.core.questions import QUESTIONS
from tggan.model.core.timeline import DAY, HOUR, WEEK
from tggan.model.evaluation.comparison import compare, whole_sides
from tggan.model.evaluation.questions import ask, people
from tggan.model.evaluation.scoring import evaluate_rows
from tggan.model.evaluation.verdict import Origin

TIME, PASS = pl.col("time"), pl.col("column_1").cast(pl.String)
DATE, LASTED = (TIME - MONDAY) // DAY, pl.col("end_time") - TIME
ROW = pl.int_range(pl.len())


def crowds():
    """Single tickets are for slow trips, and only students have the second column."""
    slow = pl.when(PASS == "single").then(2).otherwise(1)
    return (
        rows.with_columns(
            end_time=TIME + LASTED * slow,
            column_2=((PASS == "student") & (PERSON // 2 % 6 == 0)).cast(pl.String),
        )
        for rows in trips.two_crowds(people=3000, days=21)
    )


def asked(real, synthetic, **reading):
    dataset = dataset_of(real, **reading)
    comparison = compare(dataset, synthetic)
    whole = whole_sides(dataset, synthetic, comparison.timeline, np.inf, None)
    return ask(comparison, whole, len(synthetic) / len(real))


def grades(found, use):
    return {each.grade for each in found.answers if each.use == use}


@pytest.fixture(autouse=True)
def without_the_detector(monkeypatch, request):
    if "detector" not in request.node.name:
        monkeypatch.setattr(people, "FEWEST_DETECTED", np.inf)


def test_other_real_people_are_never_far_off_and_fool_the_detector():
    found = asked(*crowds())

    assert {each.name for each in found.answers} == set(QUESTIONS)
    assert [each for each in found.answers if each.grade == "poor"] == []
    assert 1 < found.summary("trips") < 1.5
    assert 1 <= found.summary("people") < 1.5
    assert found.people_detector.synthetic == pytest.approx(0.5, abs=0.05)


def test_people_who_last_one_day_fail_every_question_about_people_and_the_detector():
    real, others = crowds()

    found = asked(real, others.with_columns(person=PERSON * 100 + DATE.cast(pl.Int64)))

    assert {each.grade for each in found.answers if each.group == "people"} == {"poor"}
    assert found.summary("people") > 10 * found.summary("trips")
    assert found.people_detector.grade == "poor"


def test_faults_that_an_overlap_passes_are_not_good_and_the_verdict_says_what_was_dropped():
    closed, holiday = DATE.is_in([5.0, 6.0, 12.0, 13.0]), DATE == 9
    real, others = (rows.filter(~holiday | (ROW % 10 == 0)) for rows in crowds())
    _, everyday = crowds()
    real = real.filter(~closed)
    rare = [f"Halt {number}" for number in range(8)]
    halt = pl.Series(np.resize(rare, len(real)))
    real = real.with_columns(
        source=pl.when(ROW % 99 == 0).then(halt).otherwise(pl.col("source").cast(pl.String)),
        column_3=pl.lit("bus"),
    )
    others = pl.concat(
        [
            others.filter(~closed),
            everyday.filter(closed, ROW % 4 == 0),
            everyday.filter(holiday, ROW % 3 == 0),
        ]
    )
    long = LASTED.quantile(0.985) < LASTED
    others = others.with_columns(
        end_time=pl.when(long & (ROW % 10 > 0)).then(TIME + 600).otherwise("end_time"),
        column_1=pl.when((PASS == "monthly") & (PERSON // 2 % 14 == 0))
        .then(pl.lit("student"))
        .otherwise(PASS),
        column_2=pl.lit("false"),
        column_3=pl.lit("bus"),
    )

    report = evaluate_rows(dataset_of(real), others, private=True, origin=Origin(3, "person"))

    verdict, shown = report.verdict, {each.use: each for each in report.distributions}
    for use in (
        "Busy and quiet dates",
        "How long trips last",
        "How busy each of the stops is",
        "The spread of “column_1”",
        "The spread of “column_2”",
    ):
        assert shown[use].whole_overlap > 0.93
        assert shown[use].overlap.grade in ("fair", "poor")
        assert use in verdict.rough_for + verdict.not_good_for
    assert "The spread of “column_3”" not in verdict.good_for
    assert "Peaks and lulls through the day" not in verdict.not_good_for
    assert (verdict.volume, verdict.epsilon, verdict.unit) == (len(others) / len(real), 3, "person")
    assert verdict.dropped[0] == "8 of 32 stops, with 1.0% of the trips"
    assert verdict.dropped[1].startswith("1 of 2 values of “column_2”")
    assert "Its epsilon is 3, and its unit is one person." in verdict.facts


@pytest.mark.parametrize(
    ("dates", "real_trips", "synthetic_trips"), [([3, 4, 50, 51], 0, 200), ([70], 133, 770)]
)
def test_a_few_wrong_dates_among_many_are_not_good(dates, real_trips, synthetic_trips):
    def rides(odd):
        daily = np.full(120, 1300)
        daily[dates] = odd
        day = np.arange(120).repeat(daily)
        return rows_of(source=day * 0, target=day * 0 + 1, time=MONDAY + day * DAY + 8 * HOUR)

    found = asked(rides(real_trips), rides(synthetic_trips))

    assert grades(found, "Busy and quiet dates") == {"good", "poor"}


def test_relations_are_poor_where_each_column_alone_is_right():
    real, others = crowds()
    turned = others.rename({"source": "target", "target": "source"})

    found = asked(real, turned.with_columns(PASS.shuffle(0), end_time=TIME + LASTED.shuffle(1)))

    for use in ("How long trips last", "The spread of “column_2”", "Busy and quiet dates"):
        assert grades(found, use) <= {"good", "fair"}
    for use in (
        "Net flow at each of the stops, by time of day",
        "Travel times between pairs of stops",
        "How attributes go with durations",
        "How attributes differ through the day",
        "How attributes go with each other",
    ):
        assert "poor" in grades(found, use), use


def test_errors_are_those_worked_out_by_hand():
    def rides(weeks, targets, minutes):
        person, week = np.indices((200, weeks)).reshape(2, -1)
        time = MONDAY + week * WEEK + 8 * HOUR + person
        return rows_of(
            person=person + 200 * week * (weeks > 2),
            source=["A"] * len(time),
            target=np.resize(targets, len(time)),
            time=time,
            end_time=time + 60.0 * minutes - 30,
        )

    found = asked(rides(2, ["B"], 10), rides(4, ["B", "B", "B", "C"], 20))

    errors = {each.name: each.error for each in found.answers}
    expected = {"volume": 1, "pairs": 0.25, "morning_balance": 0.25, "dates": 0.5, "retention": 1}
    assert {name: errors[name] for name in expected} == expected
    assert errors["travel_times"] == pytest.approx(np.log(2), abs=1e-5)


def test_a_node_that_stands_for_dropped_ones_is_named_and_makes_no_round_trips():
    real, others = trips.two_crowds(people=200)
    kept = real["source"].cast(pl.String).unique().sort().head(12).implode()
    ends = pl.col("source", "target").cast(pl.String)
    others = others.with_columns(pl.when(ends.is_in(kept)).then(ends).otherwise(pl.lit("other")))

    report = evaluate_rows(dataset_of(real), others, origin=Origin(other_node="other"))

    assert report.verdict.dropped[0].endswith("of the trips, shown as “other”")
    assert "How busy each of the stops is" in report.verdict.not_good_for
    assert next(each for each in report.questions if each.name == "loops").grade == "good"


@settings(max_examples=10)
@given(
    seed=st.integers(0, 99),
    made=st.sampled_from([0, 1, 300]),
    axis=st.sampled_from(["calendar", "plain"]),
    step=st.sampled_from([0, 1, HOUR, DAY]),
    extra=st.sets(st.sampled_from(["person", "sample", "end_time", "column_1", "column_2"])),
    directed=st.booleans(),
)
def test_any_data_gets_finite_errors(seed, made, axis, step, extra, directed):
    source, target, time, person, value = np.random.default_rng(seed).integers(40, size=(5, 900))
    holed = pl.Series(np.where(value % 3, value, np.nan), nan_to_null=True)
    columns = {
        "person": person,
        "sample": person * 40 + time,
        "end_time": holed + time * step,
        "column_1": holed,
        "column_2": holed.cast(pl.String),
    }
    rows = rows_of(
        source=source % 4, target=target % 3, time=time * step, **{k: columns[k] for k in extra}
    )

    found = asked(rows.head(600), rows.tail(made), axis=axis, directed=directed)

    assert np.isfinite([(each.error, each.half, each.ratio) for each in found.answers]).all()


@given(st.sampled_from(list(QUESTIONS.values())), st.floats(0, 2), st.floats(0, 2))
def test_chance_excuses_little_and_never_makes_a_good_answer_worse(question, error, half):
    assert question.grade(error, half) != "good" or error <= 1.5 * question.good
    assert question.grade(error) != "good" or question.grade(error, half) == "good"
