from dataclasses import replace

import numpy as np
import pytest

from tests.model.engines.adversarial.toys import CPU, samples_of
from tggan.model.engines.adversarial.settings import AdversarialSettings
from tggan.model.engines.adversarial.walks import WalkSampler

DRAWS = 20_000
# From the first edge's target, node 1, a walk can go on at tick 20 or 70.
FORK = [(0, 1, 0), (5, 6, 10), (1, 2, 20), (1, 3, 70)]


def draw(graphs, **settings):
    sampler = WalkSampler(samples_of(graphs), 100, replace(AdversarialSettings(), **settings), CPU)
    return sampler.draw(DRAWS, np.random.default_rng(0))


def shares(values, among):
    return [(values == value).float().mean().item() for value in among]


def test_a_walk_has_its_flags_and_the_budget_of_the_edge_before():
    walks = draw([[(0, 1, 5), (1, 2, 7), (2, 3, 9)], [(4, 4, 50)]], walk_length=2)
    alive = walks.real.bincount(minlength=2 * DRAWS).view(-1, 2)
    parts = (walks.condition.starts[:, None], walks.ticks, walks.nodes, alive, walks.ends)
    rows = zip(*(map(tuple, part.long().tolist()) for part in parts), strict=True)
    assert set(rows) == {
        ((1,), (0, 5, 7), (0, 1, 1, 2), (1, 1), (0, 0)),
        ((0,), (5, 7, 9), (1, 2, 2, 3), (1, 1), (0, 1)),
        ((0,), (7, 9, 9), (2, 3, 2, 3), (1, 0), (1, 1)),
        ((1,), (0, 50, 50), (4, 4, 4, 4), (1, 0), (1, 1)),
    }


@pytest.mark.parametrize(
    ("start_edge", "weights"),
    [("uniform", [1, 1, 1, 1]), ("linear", [1, 0.9, 0.8, 0.3]),
     ("exponential", np.exp([1, 0.9, 0.8, 0.3]))],
)  # fmt: skip
def test_the_first_edge_is_drawn_by_its_budget(start_edge, weights):
    first = draw([FORK], start_edge=start_edge).ticks[:, 1]
    assert shares(first, [0, 10, 20, 70]) == pytest.approx(weights / np.sum(weights), abs=0.01)


@pytest.mark.parametrize(("by_size", "share"), [(True, 0.2), (False, 0.5)])
def test_samples_are_drawn_by_size_or_evenly(by_size, share):
    first = draw([FORK, [(9, 9, 50)]], by_size=by_size).ticks[:, 1]
    assert shares(first, [50]) == pytest.approx([share], abs=0.01)


@pytest.mark.parametrize(
    ("time_decay", "jump", "weights"),
    [(0, 0, [0, 1, 1]), (2, 0, [0, np.e, 1]), (0, 1, [1, 1, 1]), (0, 0.3, [0.1, 0.45, 0.45])],
)
def test_an_adjacent_walk_favours_sooner_edges_and_may_jump(time_decay, jump, weights):
    walks = draw([FORK, [(1, 7, 5)]], next_edge="adjacent", time_decay=time_decay, jump=jump)
    second = walks.ticks[walks.ticks[:, 1] == 0, 2]
    assert shares(second, [10, 20, 70]) == pytest.approx(weights / np.sum(weights), abs=0.025)


def test_an_adjacent_walk_jumps_out_of_a_dead_end_and_never_goes_back():
    walks = draw([FORK], next_edge="adjacent", jump=0)
    assert set(walks.ticks[walks.ticks[:, 1] == 10, 2].tolist()) == {20, 70}
    assert (walks.ticks.diff() >= 0).all()
    assert walks.ends[:, -1].all()
