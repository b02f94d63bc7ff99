"""Decide from the data's shape whether it is a graph of lasting ties, or steady flows."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Lasting, Schema
from tggan.model.core.timeline import HOUR
from tggan.model.engines.ties.summary import find_slots
from tggan.model.errors import InputError
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.training import EngineName, EngineOptions, TrainingOptions

FEWEST_EDGES = 100
RARE_REPEATS = 0.01
MEMORY = 0.15  # the least log ratio of active pairs or nodes to those of shuffled times
MOSTLY_NEW = 0.8  # of the edges are a new pair, where a network would repeat too many


def choose_engine(
    training: TrainingOptions, options: EngineOptions | None, schema: Schema, samples: Samples
) -> tuple[EngineName, Schema]:
    """The engine for data that is not drawn from tables, and the schema that goes with it."""
    if training.engine == "auto":
        network = isinstance(options, LikelihoodOptions) and (options.width or options.memory)
        if network or not _ties_matter(schema, samples):
            return "likelihood", schema
    elif training.engine != "ties":
        return training.engine, schema
    elif reason := _obstacle(schema, samples):
        message = f"The engine ties cannot learn this data: {reason}. Leave engine out."
        raise InputError(message, "engine")
    nodes = int(np.count_nonzero(np.bincount(np.r_[samples.source, samples.target])))
    return "ties", replace(schema, lasting=Lasting(nodes, _new_share(samples) <= 1 - RARE_REPEATS))


def _obstacle(schema: Schema, samples: Samples) -> str | None:
    """Why the engine cannot learn this data, if it cannot."""
    if schema.layout.having("person", "sample") or (np.diff(samples.window) == 0).any():
        return "it is many samples, and not one long graph"
    if schema.min_gap:
        return "its edges follow one another and never overlap"
    return None


def _ties_matter(schema: Schema, samples: Samples) -> bool:
    """Whether the windows depend on one another.

    Trips between places are left to a network, which learns how flows turn with the time of day.
    """
    if len(samples.tick) < FEWEST_EDGES or _obstacle(schema, samples):
        return False
    if schema.layout.having("count"):
        return False
    new = _new_share(samples)
    if new > 1 - RARE_REPEATS:
        return True
    if schema.nodes.coordinates() is not None or (schema.durations and schema.layout.directed):
        return False
    return new > MOSTLY_NEW or _memory(schema, samples) > MEMORY


def _new_share(samples: Samples) -> float:
    return len(np.unique(samples.source << 32 | samples.target)) / len(samples.tick)


def _memory(schema: Schema, samples: Samples) -> float:
    """Shuffling the slots among edges of one hour of the day leaves steady flows as they were."""
    slot, rng = find_slots(schema.timeline, samples)[1], np.random.default_rng(0)
    hour = schema.times(samples)[0] // HOUR % 24 * schema.timeline.calendar
    shuffled = np.empty_like(slot)
    shuffled[np.argsort(hour, kind="stable")] = slot[np.argsort(hour + rng.random(len(slot)))]
    pair = np.unique(samples.source << 32 | samples.target, return_inverse=True)[1]

    def active(slots: Ints) -> list[int]:
        nodes = np.r_[samples.source, samples.target] << 32 | np.tile(slots, 2)
        return [len(np.unique(pair << 32 | slots)), len(np.unique(nodes))]

    return float(np.abs(np.log(active(slot)) - np.log(active(shuffled))).max())
