"""What holds for any data and either engine."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.making import at, dataset_of, rows_of, train, trips
from tggan.model import training
from tggan.model.core.progress import Watcher
from tggan.model.engines import run
from tggan.model.errors import InputError
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.simulation.city import simulate_city
from tggan.model.synthesizer import Synthesizer

EDGES = st.tuples(
    st.integers(0, 3),
    st.sampled_from("abc"),
    st.sampled_from("abc"),
    st.integers(0, 5 * 1440),
    st.integers(0, 90),
)


class Listener(Watcher):
    def __init__(self, stop_at=2.0, checkpoint=None):
        self.shares, self.stop_at, self.checkpoint = [], stop_at, checkpoint

    def report(self, progress):
        self.shares.append(progress.share)
        if progress.share > self.stop_at:
            raise KeyboardInterrupt

    def save_checkpoint(self, checkpoint):
        self.checkpoint = checkpoint

    def last_checkpoint(self):
        return self.checkpoint


@pytest.fixture(scope="module")
def city():
    return prepare(dataset_of(simulate_city(people=150, days=7)))


@pytest.mark.parametrize("engine", ["marginals", "likelihood", "adversarial"])
@settings(max_examples=20)
@given(
    edges=st.lists(EDGES, min_size=1, max_size=30),
    columns=st.sets(st.sampled_from(["person", "end_time"])),
    window=st.sampled_from([None, "1h", "1d", "1w", "all"]),
    count=st.integers(1, 40),
)
def test_samples_are_valid_by_construction(engine, edges, columns, window, count):
    table = trips(((*who, at(0, t / 60), at(0, (t + d) / 60)) for *who, t, d in edges), "end_time")
    model = train(
        table.select("source", "target", "time", *sorted(columns)), 1, engine, window=window
    )
    made, timeline = rows_of(model, samples=count), model.schema.timeline
    assert made["sample"].is_sorted()
    assert made["sample"].n_unique() == count
    assert {*made["source"], *made["target"]} <= {*table["source"], *table["target"]}
    assert (made["time"] % 60 == 0).all()
    windows = made.with_columns(
        window=timeline.position(made["time"].to_numpy()) // timeline.stride
    )
    for (_,), sample in windows.group_by("sample", maintain_order=True):
        assert sample["time"].is_sorted()
        assert sample["window"].n_unique() == 1


def test_the_same_seeds_give_the_same_rows_also_from_the_file(city):
    first, second = (
        training.train(*city, TrainingOptions(seed=3), LikelihoodOptions(max_steps=20))
        for _ in range(2)
    )
    assert rows_of(first).equals(rows_of(Synthesizer.from_bytes(second.to_bytes())))
    assert not rows_of(first).equals(rows_of(first, seed=1))


def test_the_file_is_safetensors_with_json_and_a_newer_format_is_refused(city):
    model = training.train(*city, TrainingOptions(), LikelihoodOptions(max_steps=1))
    tensors = safetensors.torch.load(model.to_bytes())
    assert json.loads(tensors["header"].numpy().tobytes())["engine"] == "likelihood"
    with pytest.raises(InputError, match="newer tggan"):
        Synthesizer.from_bytes(safetensors.torch.save(tensors | {"format": torch.tensor(99)}))


def test_training_stops_by_itself_when_held_out_people_gain_nothing(city):
    listener = Listener()
    model = training.train(
        *city, TrainingOptions(seed=0), LikelihoodOptions(max_steps=10**5), listener
    )
    losses = [point["held_out"] for point in model.history.curve]
    assert model.history.stopped == "converged"
    assert model.history.curve[-1]["step"] < 2000
    assert losses[-1] < losses[0]
    assert listener.shares == sorted(listener.shares)
    assert listener.shares[-1] == 1


def test_where_held_out_people_go_changes_no_walk():
    schema, samples = prepare(dataset_of(simulate_city(people=150, days=7).drop("ended_at")))
    held_out = samples.held_out[samples.sample]
    assert held_out.mean() == pytest.approx(0.1, abs=0.02)
    assert not set(samples.unit[samples.held_out]) & set(samples.unit[~samples.held_out])
    altered = replace(samples, target=np.where(held_out, 0, samples.target))
    models = [
        training.train(schema, each, TrainingOptions(seed=0), LikelihoodOptions(max_steps=10))
        for each in (samples, altered)
    ]
    assert rows_of(models[0]).equals(rows_of(models[1]))


def test_a_model_that_runs_out_of_time_says_so_and_works(city):
    model = training.train(*city, TrainingOptions(max_seconds=1e-6))
    assert model.history.stopped == "max_seconds"
    assert rows_of(model, samples=5)["sample"].n_unique() == 5


def test_training_resumes_from_its_checkpoint(city, monkeypatch):
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    arguments = (*city, TrainingOptions(seed=0), LikelihoodOptions(max_steps=120))
    first = Listener(stop_at=0.85)
    with pytest.raises(KeyboardInterrupt):
        training.train(*arguments, first)
    second = Listener(checkpoint=first.checkpoint)
    model = training.train(*arguments, second)
    assert [point["step"] for point in model.history.curve] == [40, 80, 120]
    assert model.history.stopped == "max_steps"
    assert len(second.shares) == 15 + 120 + 40 + 2  # people, attributes, the last steps, raking


def test_chunks_hold_whole_samples_and_the_first_is_small(city):
    model = training.train(*city, TrainingOptions(), LikelihoodOptions(max_steps=1))
    plan = Plan(model.schema, GenerationOptions(samples=120_000))
    chunks = [plan.chunk(number) for number in range(plan.chunks)]
    assert [chunk.start for chunk in chunks] == [0, *(chunk.stop for chunk in chunks[:-1])]
    assert chunks[-1].stop == 120_000
    assert len(chunks[0]) < len(chunks[1]) / 10
    alone = model.rows(Plan(model.schema, plan.options), 0)
    assert alone.equals(model.rows(plan, 0))
    assert alone.select(pl.col("sample").unique(maintain_order=True))["sample"].to_list() == [
        *chunks[0]
    ]
