"""The engine and its attribute model on a stand-in for a GPU."""

import numpy as np
import polars as pl
import pytest
import torch

from tests.model.engines.gpu import GPU, stand_in_gpu
from tests.model.making import at, dataset_of, trips
from tggan.model.core.progress import Watcher
from tggan.model.core.samples import Orders
from tggan.model.engines.network import Network
from tggan.model.engines.run import Run
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.preparation import prepare


def commuters(stops, each):
    rng = np.random.default_rng(0)
    rows = [
        (person, *rng.permutation(ends), at(k // 3, hour), at(k // 3, hour + rng.random()))
        for person, ends in enumerate(rng.permutation(np.resize(range(stops), (150, 2))))
        for k, hour in enumerate(np.resize([8, 12, 17], each) + rng.random(each))
    ]
    table = trips(rows, "end_time")
    return table.with_columns(ticket=pl.Series(rng.choice(["day", "single"], len(table))))


def orders_of(samples, length, copies=1):
    window, context = samples.window.repeat(copies), samples.context.repeat(copies, axis=0)
    return Orders(window, context, np.full(len(window), length))


class Counting(Watcher):
    """Each step reports, so this has the waits so far after each one."""

    def __init__(self, waits):
        self.waits, self.counts = waits, []

    def report(self, progress):
        self.counts.append(len(self.waits))


@pytest.mark.parametrize(
    ("stops", "each", "window"), [(10, 3, "1d"), (300, 6, "all")], ids=["days", "long and large"]
)
def test_steps_stay_on_their_device_never_wait_for_it_and_draw_as_on_the_cpu(stops, each, window):
    schema, samples = prepare(dataset_of(commuters(stops, each), window=window))
    options = LikelihoodOptions(width=8, memory=3, max_steps=3)
    with stand_in_gpu() as waits:
        run = Run(0, None, watcher := Counting(waits))
        weights = Network.train("likelihood", schema, samples, options, run, 0).weights()
        network = Network.restore("likelihood", schema, weights)
        counts = [len(waits)]
        for length in (1, 4):
            there = network.generate(orders_of(samples, length, copies=10), 0)
            counts.append(len(waits))
    assert run.history().device == GPU.type
    # Three steps of the attribute model, then three of the engine.
    assert np.diff(np.reshape(watcher.counts[:6], (2, 3))).tolist() == [[0, 0], [0, 0]]
    assert counts[2] - counts[1] == counts[1] - counts[0] > 0

    def habits(made):
        later = np.diff(made.sample) == 0
        ends = (made.source, made.target)
        return [np.mean((one[1:] == other[:-1])[later]) for one in ends for other in ends]

    here = Network.restore("likelihood", schema, weights).generate(orders_of(samples, 4, 10), 0)
    assert habits(there) == pytest.approx(habits(here), abs=0.04)


def test_the_stand_in_notices_waits_and_mixed_devices():
    with stand_in_gpu() as waits:
        there = torch.ones(2, device=GPU)
        for wait in (
            lambda: bool(there[0]),
            lambda: there.sum().item(),
            lambda: there[there > 0],
            lambda: there.index_put((there > 0,), there),
            there.nonzero,
            there.tolist,
            there.cpu,
        ):
            for mode in (torch.no_grad, torch.inference_mode):
                waits.clear()
                with mode():
                    wait()
                assert waits, (wait, mode)
        with pytest.raises(AssertionError, match="mixes devices"):
            there[:] * 2 + torch.ones(2)
