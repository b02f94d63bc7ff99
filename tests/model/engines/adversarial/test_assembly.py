import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.engines.adversarial.toys import (
    gaps,
    generate,
    orders_of,
    samples_of,
    scattered,
    schema_of,
    train,
)
from tggan.model.engines.adversarial import AdversarialEngine
from tggan.model.engines.protocol import Weights


def assert_valid(made, orders, schema):
    assert made.window.tolist() == orders.window.tolist()
    assert made.lengths.min() >= 1
    assert made.lengths.sum() == len(made.tick)
    assert 0 <= made.tick.min() <= made.tick.max() < schema.timeline.ticks
    assert (gaps(made) >= schema.min_gap).all()
    assert set(made.source) | set(made.target) <= set(range(len(schema.nodes.names)))


@settings(max_examples=30)
@given(
    ticks=st.sampled_from([1, 2, 40, 86_400, 10**9]),
    min_gap=st.sampled_from([0, 1, 7]),
    count=st.sampled_from([1, 3, 25]),
    options=st.fixed_dictionaries(
        {"preset": st.sampled_from(["steady", "published"])},
        optional={
            "time_decoder": st.sampled_from(["bins", "gaussian", "gamma", "beta", "deep"]),
            "ending": st.sampled_from(["volume", "flag"]),
            "noise": st.just("gaussian"),
            "walk_length": st.integers(1, 4),
            "generator_layers": st.just([8, 4]),
        },
    ),
)
def test_samples_are_valid_with_any_settings_however_little_it_has_learned(
    ticks, min_gap, count, options
):
    real = scattered(count, ticks=ticks, longest=6)
    schema, orders = schema_of(real, ticks, min_gap=min_gap), orders_of([1, 2, 9, 3] * 5)
    engine, run = train(real, schema, max_steps=2, **options)
    assert run.stopped == "max_steps"
    assert_valid(generate(engine, orders), orders, schema)


@pytest.mark.parametrize("constraint", ["clip", "relu", "minimax"])
@pytest.mark.parametrize("push", [-3.0, 3.0])
def test_times_far_out_of_range_are_neither_invalid_nor_heaped_at_the_end(constraint, push):
    real, orders = scattered(), orders_of([5] * 200)
    options = {"time_decoder": "gaussian", "time_constraint": constraint}
    engine, _ = train(real, max_steps=2, **options)
    engine.generator.time_out.decoder.statistics[-1].bias[0] = push
    made = generate(engine, orders)
    assert_valid(made, orders, schema_of(real))
    assert (made.tick == 99).mean() < 0.05


def test_volumes_are_met_exactly_and_long_samples_do_not_heap_up_at_the_end():
    real = scattered(ticks=1000)
    engine, _ = train(real, schema_of(real, 1000), max_steps=2)
    made = generate(engine, orders_of([300, 1, 2, 150] * 4))
    assert made.lengths.tolist() == [300, 1, 2, 150] * 4
    assert (made.tick >= 990).mean() < 0.03


def test_a_sample_that_runs_out_of_time_ends_and_does_not_stay_on_the_last_tick():
    engine, _ = train(scattered(), max_steps=2, time_decoder="beta")
    made = generate(engine, orders_of([300] * 20))
    assert (made.tick == 99).sum() < 5 * 20


@pytest.mark.parametrize("preset", ["steady", "published"])
def test_it_trains_on_adjacent_walks(preset):
    real, orders = scattered(), orders_of([1] * 20)
    engine, _ = train(real, max_steps=4, preset=preset, next_edge="adjacent", start_edge="linear")
    assert_valid(generate(engine, orders), orders, schema_of(real))


def test_it_makes_no_loop_where_the_data_has_none():
    real = samples_of([[(0, 1, 5), (1, 0, 9)]])
    engine, _ = train(real, replace(schema_of(real), loops=False), max_steps=2)
    made = generate(engine, orders_of([4] * 50))
    assert (made.source != made.target).all()


def test_a_full_window_still_holds_every_trip():
    real = samples_of([[(0, 1, 0), (1, 0, 10)]])
    engine, _ = train(real, schema_of(real, 21, min_gap=5), max_steps=2)
    assert generate(engine, orders_of([5, 9])).tick.tolist() == [0, 5, 10, 15, 20] * 2


@pytest.mark.parametrize(("bias", "length"), [(20.0, 1), (-20.0, 12)])
def test_the_end_flag_allows_any_length_from_one_edge_to_the_longest_real_sample(bias, length):
    engine, _ = train(scattered(longest=12), max_steps=2, ending="flag", walk_length=3)
    engine.generator.end_out.bias[1] = bias
    assert set(generate(engine, orders_of([5] * 50)).lengths) == {length}


@pytest.mark.parametrize("preset", ["steady", "published"])
def test_a_stored_engine_gives_the_same_samples_for_the_same_seed(preset):
    real, orders = scattered(), orders_of([3, 20, 1] * 9)
    engine, _ = train(real, max_steps=4, preset=preset)
    weights = engine.weights()
    stored = Weights(json.loads(json.dumps(weights.design)), weights.arrays)
    restored = AdversarialEngine.restore(schema_of(real), stored)

    def edges(engine, seed):
        made = generate(engine, orders, seed)
        return np.stack([made.source, made.target, made.tick]).tolist()

    assert edges(restored, 1) == edges(engine, 1) != edges(engine, 2)
    assert len(generate(restored, orders_of([])).tick) == 0
