"""Small datasets as codes, and a short way to train on them."""

import numpy as np
import torch

from tggan.model.core.layout import Layout
from tggan.model.core.progress import Watcher
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Attribute, Durations, Nodes, Schema, Volumes
from tggan.model.core.timeline import Timeline
from tggan.model.engines.adversarial import AdversarialEngine
from tggan.model.engines.protocol import Chance
from tggan.model.engines.run import Run
from tggan.model.options.adversarial import AdversarialOptions

CPU = torch.device("cpu")
SMALL = {"generator_layers": [24], "critic_layers": [12], "batch_size": 32, "critic_steps": 1}


def samples_of(graphs, context=None):
    """Each graph is a list of (source, target, tick)."""
    lengths = np.array([len(graph) for graph in graphs])
    source, target, tick = np.array([edge for graph in graphs for edge in graph]).T.copy()
    context = np.zeros((len(graphs), 0), int) if context is None else np.array(context)[:, None]
    return Samples(np.zeros(len(graphs), int), context, lengths, source, target, tick)


def schema_of(samples, ticks=100, nodes=None, min_gap=0):
    nodes = nodes or max(samples.source.max(), samples.target.max()) + 1
    kinds = [Attribute("column_4", ["a", "b"], per_sample=True)] * samples.context.shape[1]
    return Schema(
        Layout((), "plain"),
        Timeline(False, 0.0, 1.0, ticks, ticks),
        Nodes([str(node) for node in range(nodes)]),
        Volumes.of(samples),
        tuple(kinds),
        Durations(shortest=min_gap, pause=0) if min_gap else None,
    )


def scattered(count=30, nodes=5, ticks=100, longest=12):
    """Samples of 1 to `longest` random edges."""
    rng = np.random.default_rng(0)
    graphs = []
    for size in 1 + np.arange(count) % longest:
        ends = rng.integers(nodes, size=(2, size))
        graphs.append(list(zip(*ends, np.sort(rng.integers(ticks, size=size)), strict=True)))
    return samples_of(graphs)


def orders_of(lengths, context=None):
    context = np.zeros((len(lengths), 0), int) if context is None else np.array(context)[:, None]
    return Orders(np.arange(len(lengths)), context, np.array(lengths, dtype=int))


def train(samples, schema=None, watcher=None, max_seconds=None, **options):
    torch.manual_seed(0)
    run = Run(0, max_seconds, watcher or Watcher())
    options = AdversarialOptions(**SMALL | options)
    return AdversarialEngine.train(schema or schema_of(samples), samples, options, run), run


def generate(engine, orders, seed=0):
    return engine.generate(orders, Chance(seed))


def gaps(samples):
    return np.diff(samples.tick)[np.diff(samples.sample) == 0]


def same_weights(one, other):
    ours, theirs = one.weights().tensors(), other.weights().tensors()
    return all(torch.equal(ours[name], theirs[name]) for name in ours)
