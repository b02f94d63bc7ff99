import json
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.evaluation import trips
from tests.model.evaluation.trips import MONDAY, PERSON, dataset_of, rows_of
from tggan.model.core.layout import Column
from tggan.model.core.stored import from_json, to_json
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.evaluation import comparison
from tggan.model.evaluation.page import render
from tggan.model.evaluation.report import Report
from tggan.model.evaluation.scoring import evaluate_rows


def by_name(report):
    return {each.overlap.name: each for each in report.distributions}


def names_graded(report, grade):
    return {name for name, each in by_name(report).items() if each.overlap.grade == grade}


def assert_sound(report):
    json.dumps(asdict(report), allow_nan=False)
    assert from_json(Report, to_json(report)) == report
    assert not {"nan", "inf"} & set(render(report).lower().replace('"', " ").split())


@pytest.fixture(scope="module")
def honest():
    real, others = trips.two_crowds()
    return evaluate_rows(dataset_of(real), others, private=True)


def test_a_perfect_generator_is_good_in_every_respect(honest):
    assert names_graded(honest, "good") >= set(by_name(honest)) - {"pairs"}
    assert [figure.grade for figure in honest.measures] == ["good"] * 14
    assert honest.detector.synthetic == pytest.approx(0.5, abs=0.07)
    assert honest.verdict.not_good_for == []
    assert "Retention, or who comes back" in honest.verdict.good_for
    assert_sound(honest)


def test_a_perfect_generator_fools_the_detector_also_where_most_nodes_are_rare():
    def scattered(seed):
        source, target, person, time = np.random.default_rng(seed).integers(8000, size=(4, 10_000))
        return rows_of(source=source, target=target, person=person, time=MONDAY + 10 * time)

    found = evaluate_rows(dataset_of(scattered(0)), scattered(1)).detector

    assert (found.synthetic, found.held_out) == pytest.approx((0.5, 0.5), abs=0.04)


def test_the_same_rows_give_the_same_report(honest):
    real, others = trips.two_crowds()

    assert evaluate_rows(dataset_of(real), others, private=True) == honest


@pytest.mark.parametrize(
    ("fault", "poor"),
    [
        (lambda rows: trips.moved(rows, -3 * HOUR), {"hour"}),
        (lambda rows: rows.with_columns(end_time=pl.col("time") + 60), {"duration"}),
        (lambda rows: rows.with_columns(column_1=pl.lit("single")), {"attribute:column_1"}),
        (
            lambda rows: rows.with_columns(pl.col("target").shuffle(0)),
            {"pairs", "chains", "motifs"},
        ),
        (
            lambda rows: rows.with_columns(person=pl.int_range(pl.len())),
            {"length", "chains", "gap", "motifs"},
        ),
    ],
)
def test_a_fault_is_named_and_nothing_else_is(fault, poor):
    real, others = trips.two_crowds()

    report = evaluate_rows(dataset_of(real), fault(others))

    assert names_graded(report, "poor") == poor
    assert {by_name(report)[name].use for name in poor} <= set(report.verdict.not_good_for)
    assert report.detector.synthetic > report.detector.held_out + 0.2
    assert_sound(report)


def test_shares_and_overlaps_are_those_of_the_rows():
    def rides(targets):
        hours = np.array([8, 8, 8, 17])
        return rows_of(
            person=range(4), source=["A"] * 4, target=targets, time=MONDAY + hours * HOUR
        )

    real, unseen = rides(list("BBCC")), np.array([False, False, False, True])

    report = evaluate_rows(dataset_of(real), rides(list("BZZZ")), unseen=unseen)

    pairs, hours = by_name(report)["pairs"], by_name(report)["hour"]
    shares = dict(zip(pairs.labels, zip(*pairs.shares, strict=True), strict=True))
    assert shares == {
        "A → B": pytest.approx((2 / 3, 0, 1 / 4)),
        "A → C": pytest.approx((1 / 3, 1, 0)),
        "A → Z": pytest.approx((0, 0, 3 / 4)),
    }
    assert pairs.overlap.held_out == pytest.approx(1 / 3)
    assert pairs.whole_overlap == report.flows.overlap == pytest.approx(1 / 4)
    assert (hours.shares.real[8], hours.shares.held_out[17]) == (1, 1)


def test_an_undirected_edge_is_the_same_either_way():
    real, _ = trips.two_crowds(people=40)
    turned = real.rename({"source": "target", "target": "source"})

    assert evaluate_rows(dataset_of(real, directed=False), turned).flows.overlap == pytest.approx(1)


def test_a_busy_monday_and_one_trip_on_wednesday_are_too_little_to_judge():
    time = np.r_[MONDAY + 300 * np.arange(100), MONDAY + 2 * DAY]
    real = rows_of(source=np.arange(101) % 5, target=np.arange(101) % 7, time=time)

    report = evaluate_rows(dataset_of(real, window="1d"), trips.jittered(real, 9000))

    assert report.verdict.good_for == []
    assert "too little data" in report.verdict.summary
    assert report.audit.outcome == "too_little_data"
    assert_sound(report)


@settings(max_examples=30)
@given(
    data=st.data(),
    axis=st.sampled_from(["calendar", "plain", "months"]),
    step=st.sampled_from([1, 7 * HOUR, DAY]),
    ids=st.sets(st.sampled_from(["person", "sample", "end_time", "column_1"])),
    directed=st.booleans(),
)
def test_any_tiny_data_gives_a_sound_report_that_passes_nothing(data, axis, step, ids, directed):
    def rows(fewest):
        row = st.tuples(*[st.integers(0, 3)] * 7)
        table = np.array(data.draw(st.lists(row, min_size=fewest, max_size=12))).reshape(-1, 7)
        source, target, time, person, sample, lasts, value = table.astype(int).T
        time = time * (1 if axis == "months" else step)
        extra = {
            "person": person,
            "sample": sample,
            "end_time": pl.Series(np.where(lasts, time + lasts, np.nan), nan_to_null=True),
            "column_1": pl.Series(np.where(value, value / 7, np.nan), nan_to_null=True),
        }
        return rows_of(source=source, target=target, time=time, **{key: extra[key] for key in ids})

    real = rows(1)
    unseen = data.draw(st.sampled_from([None, np.arange(len(real)) == 1]))

    report = evaluate_rows(dataset_of(real, axis, directed), rows(0), unseen=unseen)

    assert report.verdict.good_for == []
    assert report.audit.outcome != "passed"
    assert_sound(report)


def test_large_data_is_compared_on_whole_people_within_the_bounds(monkeypatch):
    for bound in ("MOST_REAL", "MOST_HELD_OUT", "MOST_SYNTHETIC"):
        monkeypatch.setattr(comparison, bound, 2000)
    real, others = trips.two_crowds()

    compared = comparison.compare(dataset_of(real), others)

    assert compared.real_edges == len(real)
    for side, whole in zip(compared.edges, (real, real, others), strict=True):
        assert 1950 < len(side) < 2050
        assert len(side) == len(whole.filter(PERSON.is_in(side["person"].implode())))
    assert not set(compared.edges.real["person"]) & set(compared.edges.held_out["person"])


@pytest.mark.parametrize(
    ("private", "personal", "replays", "release"),
    [
        (True, True, False, "yes"),
        (False, True, False, "no"),
        (False, False, False, "if_not_personal"),
        (False, False, True, "no"),
        (None, True, False, "unknown"),
        (None, True, True, "no"),
    ],
)
def test_the_verdict_follows_the_rules_of_release(private, personal, replays, release):
    real, others = (rows.drop([] if personal else "person") for rows in trips.two_crowds(people=20))

    report = evaluate_rows(dataset_of(real), real if replays else others, private=private)

    assert report.verdict.release == release


def test_a_column_of_people_that_was_passed_over_still_bars_a_release():
    real, others = (rows.drop("person") for rows in trips.two_crowds(people=20))
    dataset = dataset_of(real)
    columns = (*dataset.layout.columns, Column("card_id", "ignored", "column_9"))
    dataset = replace(dataset, layout=replace(dataset.layout, columns=columns))

    verdict = evaluate_rows(dataset, others, private=False).verdict

    assert verdict.release == "no"
    assert "card_id" in verdict.release_reason


def test_nodes_take_their_names_and_places_from_the_node_table():
    real = rows_of(source=[1, 1, 3], target=[2, 2, 1], time=[0, 1, 2])
    table = {"node": ["2", "1"], "name": [None, "Quay"], "lat": [0.0, 47.0], "lon": [0.0, 3.0]}

    report = evaluate_rows(replace(dataset_of(real, "plain"), nodes=pl.DataFrame(table)), real)

    assert report.flows.nodes == ["Quay", "2", "3"]
    assert report.flows.coordinates == [(47, 3), None, None]
