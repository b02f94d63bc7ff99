import math

import numpy as np
import pytest
import torch

from tests.model.engines.adversarial.toys import (
    gaps,
    generate,
    orders_of,
    same_weights,
    samples_of,
    scattered,
    schema_of,
    train,
)
from tggan.model.core.progress import Watcher
from tggan.model.engines import run as runs
from tggan.model.engines.adversarial.trainer import Trainer


class KilledError(Exception):
    pass


class Listener(Watcher):
    def __init__(self, dies_at=None, checkpoint=None):
        self.shares, self.dies_at, self.checkpoint = [], dies_at, checkpoint

    def report(self, progress):
        self.shares.append(progress.share)
        if len(self.shares) == self.dies_at:
            raise KilledError

    def save_checkpoint(self, checkpoint):
        self.checkpoint = checkpoint

    def last_checkpoint(self):
        return self.checkpoint


def test_it_learns_order_ties_peaks_and_context():
    rng = np.random.default_rng(0)
    context = np.arange(200) % 2
    starts = 20 + 50 * context + rng.integers(5, size=200)
    real = samples_of([[(0, 1, t), (1, 2, t), (2, 0, t + 10)] for t in starts], context)
    engine, _ = train(real, max_steps=260, warm_steps=130, check_every=20, patience=1)
    made = generate(engine, orders_of([3] * 200, context))
    source, target, tick = (each.reshape(-1, 3) for each in (made.source, made.target, made.tick))
    assert (source[:, 1:] == target[:, :-1]).mean() > 0.95
    assert (gaps(made).reshape(-1, 2) == [0, 10]).mean() > 0.9
    assert (abs(tick[:, 0] - 22 - 50 * context) <= 3).mean() > 0.9


def test_the_critic_alone_teaches_the_nodes_the_times_and_the_end_flag():
    real = samples_of([[(3, 3, tick)] for tick in range(60, 100)])
    options = {"walk_length": 2, "ending": "flag", "generator_learning_rate": 5e-3}
    engine, _ = train(
        real, warm_steps=0, critic_share=1.0, max_steps=150, check_every=150, **options
    )
    made = generate(engine, orders_of([1] * 200))
    assert ((made.source == 3) & (made.target == 3)).mean() > 0.9
    assert (made.tick >= 60).mean() > 0.8
    assert len(made.tick) == 200


@pytest.mark.parametrize("limit", [{"max_steps": 1}, {"max_steps": 6}, {"max_seconds": 1e-6}])
def test_the_kept_weights_have_always_met_the_critic(limit):
    gentle, run = train(scattered(), critic_share=0.1, **limit)
    harsh, _ = train(scattered(), critic_share=0.9, **limit)
    assert run.stopped == next(iter(limit))
    assert "mmd" in run.curve[-1]
    assert not same_weights(gentle, harsh)


@pytest.mark.parametrize("measure", ["all", "average_degree", "node_degree"])
def test_it_stops_by_itself_with_the_weights_of_the_lowest_mmd(measure):
    options = {"warm_steps": 0, "check_every": 2, "stop_measure": measure, "walk_length": 2}
    listener = Listener()
    engine, run = train(scattered(), watcher=listener, patience=2, **options)
    best = min(run.curve, key=lambda point: point["mmd"])
    assert (run.stopped, run.curve[-1]["step"]) == ("converged", best["step"] + 4)
    assert len(listener.shares) == run.curve[-1]["step"]
    assert listener.shares == sorted(listener.shares)
    assert same_weights(engine, train(scattered(), max_steps=best["step"], **options)[0])


def test_held_out_samples_teach_it_nothing():
    real, other = scattered(), scattered()
    held = real.held_out[real.sample]
    other.source[held], other.tick[held] = 0, 99
    assert held.any()
    assert same_weights(train(real, max_steps=4)[0], train(other, max_steps=4)[0])


@pytest.mark.parametrize("dies_at", [4, 9])
def test_a_killed_training_resumes_to_the_same_weights(dies_at, monkeypatch):
    monkeypatch.setattr(runs, "CHECKPOINT_SECONDS", 0)
    options = {"max_steps": 12, "check_every": 2, "walk_length": 2, "time_constraint": "minimax"}
    first = Listener(dies_at)
    with pytest.raises(KilledError):
        train(scattered(), watcher=first, **options)
    second = Listener(checkpoint=first.checkpoint)
    resumed, _ = train(scattered(), watcher=second, **options)
    assert len(second.shares) == 12 - (dies_at - 1)
    assert same_weights(resumed, train(scattered(), **options)[0])


@pytest.mark.parametrize("decoder", ["bins", "gamma"])
@pytest.mark.parametrize("victim", ["generator", "critic"])
def test_a_run_that_diverges_falls_back_to_its_best_weights(victim, decoder, monkeypatch):
    options = {"warm_steps": 0, "check_every": 2, "walk_length": 2, "time_decoder": decoder}
    healthy, _ = train(scattered(), max_steps=4, **options)
    step = Trainer.generator_step

    def poisoned(self, walks, rng, taken):
        if taken == 4:
            with torch.no_grad():
                getattr(self, victim).node_in.weight.fill_(math.nan)
        return step(self, walks, rng, taken)

    monkeypatch.setattr(Trainer, "generator_step", poisoned)
    engine, run = train(scattered(), **options)
    assert run.stopped == "diverged"
    assert same_weights(engine, healthy)
    assert all(math.isfinite(value) for point in run.curve for value in point.values())


def test_one_edge_is_enough_to_train_on():
    real = samples_of([[(0, 1, 7)]])
    engine, run = train(real, schema_of(real), check_every=10, patience=1, warm_steps=60)
    made = generate(engine, orders_of([1] * 50))
    assert run.stopped == "converged"
    assert ((made.source == 0) & (made.target == 1) & (made.tick == 7)).mean() > 0.8
