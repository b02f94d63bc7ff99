import json

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.engines.ties.graphs import DAYS, chats, flows, ratings
from tests.model.making import MONDAY, at, dataset_of, generate, rows_of, train
from tggan.model.engines.ties.choice import choose_engine
from tggan.model.errors import InputError
from tggan.model.evaluation.evaluate import evaluate_model
from tggan.model.evaluation.page import render
from tggan.model.generation import plan as planning
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.synthesizer import Synthesizer
from tggan.model.writing import encode

PAIR = ["source", "target"]
REAL = chats()


@pytest.fixture(scope="module")
def model():
    return train(REAL, engine="auto")


def shape(edges):
    """Figures that depend neither on the nodes' names nor on their number."""
    directed = nx.DiGraph(edges.select(PAIR).rows())
    simple, day = directed.to_undirected(), pl.col("time").dt.epoch("d")
    days = edges.select(*PAIR, day=day).unique()
    again = days.join(days.with_columns(pl.col("day") + 1), on=[*PAIR, "day"])
    lives = edges.unpivot(PAIR, index="time").group_by("value").agg(day.max() - day.min())
    return {
        "degree": 2 * simple.number_of_edges() / len(simple),
        "clustering": nx.average_clustering(simple),
        "reciprocity": nx.reciprocity(directed),
        "new pairs": directed.number_of_edges() / len(edges),
        "next day": len(again) / len(days),
        "lifetime": lives["time"].mean(),
    }


def pairs(edges):
    return set(edges.select(pl.col(PAIR).cast(pl.String)).rows())


def nodes(edges):
    return set(edges["source"]) | set(edges["target"])


def date(day):
    return f"{at(day, 0):%Y-%m-%d}"


def test_the_whole_graph_has_the_real_shape(model):
    made = generate(model)
    assert model.engine_name == "ties"
    assert len(made) == len(REAL)
    assert nodes(made) == nodes(REAL)
    assert made["time"].is_sorted()
    assert shape(made) == pytest.approx(shape(REAL), rel=0.25)


def test_it_is_no_replay_and_each_seed_is_another_graph(model):
    one, other = generate(model, seed=1), generate(model, seed=2)
    assert len(pairs(one) & pairs(other)) < 0.6 * len(pairs(one))
    assert len(pairs(one) & pairs(REAL)) < 0.6 * len(pairs(one))
    assert len(one.join(REAL, on=[*PAIR, "time"])) < 3


def test_the_report_measures_the_whole_graph_and_finds_no_copy(model):
    report = evaluate_model(dataset_of(REAL), model, private=False)
    figures = {each.name: each for each in report.whole_graph}
    assert figures["clustering"].real == pytest.approx(shape(REAL)["clustering"])
    assert figures["nodes"].grade == "good"
    assert {each.outcome for each in report.audit.copies} <= {"passed", "too_little_data"}
    assert "The whole graph" in render(report)


@pytest.mark.parametrize("days", [(0, 20, DAYS - 1), (40, DAYS + 3, DAYS + 40), (-30, -4, 10)])
def test_two_adjoining_periods_are_the_same_as_both_at_once(model, days):
    first, middle, last = days
    both = generate(model, start=date(first), end=date(last))
    early = generate(model, start=date(first), end=date(middle))
    late = generate(model, start=date(middle + 1), end=date(last))
    assert both.equals(pl.concat([early, late]))
    assert at(first, 0) <= early["time"].min() <= early["time"].max() < at(middle + 1, 0)
    assert at(middle + 1, 0) <= late["time"].min() <= late["time"].max() < at(last + 1, 0)


def test_any_worker_draws_any_chunk_alone(model, monkeypatch):
    whole = rows_of(model, scale=6)
    monkeypatch.setattr(planning, "LARGEST_CHUNK_EDGES", 3000)
    plan = planning.Plan(model.schema, planning.GenerationOptions(0, scale=6))
    alone = Synthesizer.from_bytes(model.to_bytes()).rows(plan, plan.chunks - 1)
    assert plan.chunks > 2
    assert len(whole) == 6 * len(REAL)
    assert alone.equals(whole.tail(len(alone)))


def test_later_dates_have_a_typical_volume_and_ties_that_recur_and_are_new(model):
    later = generate(model, start=date(DAYS + 300), end=date(2 * DAYS + 299))
    half = at(DAYS * 1.5 + 300, 0)
    early, late = (
        pairs(later.filter(each)) for each in (pl.col("time") < half, pl.col("time") >= half)
    )
    assert 0.6 < len(later) / len(REAL) < 1.6
    assert shape(later)["next day"] == pytest.approx(shape(REAL)["next day"], rel=0.35)
    assert len(late - early) > 0.3 * len(late)


def test_the_number_of_samples_is_exact(model):
    assert rows_of(model, samples=130)["sample"].n_unique() == 130


@pytest.mark.parametrize("count", [80, 200, 1500])
def test_a_graph_grows_or_shrinks_with_the_same_local_structure(model, count):
    made, usual = generate(model, node_count=count), generate(model)
    assert len(nodes(made)) == pytest.approx(count, rel=0.02)
    assert shape(made) == pytest.approx(shape(usual), rel=0.35)
    assert made["time"].is_sorted()
    groups = nx.connected_components(nx.Graph(made.select(PAIR).rows()))
    assert max(map(len, groups)) > 0.9 * count


def test_a_grown_graph_keeps_its_attributes_and_names_its_nodes():
    table = ratings().with_columns(stars=pl.col("source") % 2 * 4 + 1)
    model = train(table, steps=60, engine="auto")
    made, rows = generate(model, node_count=360), rows_of(model, node_count=360)
    assert nodes(made) == {str(each) for each in range(360)}
    assert (made["stars"] == made["source"].cast(int) % 2 * 4 + 1).mean() > 0.8
    graph = json.loads(encode(rows, model.schema, "graphs").splitlines()[0])
    ends = {edge[end] for edge in graph["edges"] for end in PAIR}
    assert {node["id"] for node in graph["nodes"]} == ends


def test_where_no_pair_repeats_none_does():
    model = train(ratings(), engine="auto")
    for options in (
        {},
        {"scale": 2},
        {"start": date(-20), "end": date(3 * DAYS)},
        {"node_count": 300},
    ):
        made = generate(model, **options)
        assert len(pairs(made)) == len(made) >= len(ratings())
    with pytest.raises(InputError, match="No pair repeats"):
        generate(model, scale=1000)


def test_two_sides_stay_apart():
    table = REAL.with_columns(target="item " + pl.col("target"))
    made = generate(train(table, engine="auto"), node_count=700)
    assert made["target"].str.starts_with("item").all()
    assert not made["source"].str.starts_with("item").any()


def test_the_default_engine_follows_the_shape_of_the_data():
    def chosen(table, options=None, **reading):
        return choose_engine(TrainingOptions(), options, *prepare(dataset_of(table, **reading)))[0]

    trips = REAL.with_columns(end_time=pl.col("time").dt.offset_by("9m"))
    days = REAL.with_columns(sample=pl.col("time").dt.epoch("d"))
    assert chosen(REAL) == chosen(REAL, directed=False) == chosen(REAL, window="all") == "ties"
    assert chosen(flows()) == chosen(trips) == chosen(days) == "likelihood"
    assert chosen(REAL, LikelihoodOptions(width=16)) == "likelihood"


def test_requests_that_cannot_be_met_name_the_fix(model):
    with pytest.raises(InputError, match="Give one of them"):
        generate(model, node_count=10, samples=10)
    with pytest.raises(InputError, match="engine=ties"):
        planning.Plan(prepare(dataset_of(flows()))[0], planning.GenerationOptions(node_count=10))
    with pytest.raises(InputError, match="many samples"):
        train(REAL.with_columns(sample=pl.col("time").dt.epoch("d")), engine="ties")


@settings(max_examples=12)
@given(
    st.lists(st.tuples(*[st.integers(0, 7)] * 2, st.integers(0, 30)), min_size=2, max_size=60),
    st.sampled_from([0.01, 5, 24]),
    st.booleans(),
    st.sampled_from([None, 2, 5, 19]),
)
def test_any_small_graph_gives_valid_edges(edges, hours, directed, count):
    rows = [(f"n{one}", f"n{other}", at(0, hours * time)) for one, other, time in edges]
    table = pl.DataFrame(rows, schema=[*PAIR, "time"], orient="row")
    model = train(
        table, steps=2, engine="ties", directed=directed, source="source", target="target"
    )
    made = rows_of(model, node_count=count, start=date(0), end=date(45))
    times = (made["time"] - (MONDAY - MONDAY.fromordinal(719163)).total_seconds()).to_numpy()
    assert np.all((times >= 0) & (times < 46 * 86_400))
    assert len(nodes(made)) <= (count or len(nodes(table)))
    assert model.schema.loops or not (made["source"] == made["target"]).any()
    assert len(rows_of(model)) == len(table)
