"""Assemble whole samples from truncated walks (section 4.2.1)."""

import math
from itertools import count

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import run_starts
from tggan.model.core.samples import Orders, Samples
from tggan.model.engines.adversarial.networks.generator import Generator
from tggan.model.engines.adversarial.networks.rollout import Rollout
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.walks import Condition

MOST_WALKS, MOST_LOGITS = 1000, 2**21  # at once; larger blocks leave the cache


@torch.inference_mode()
def assemble(
    generator: Generator, orders: Orders, rng: torch.Generator, most: float = math.inf
) -> Samples:
    """A sample ends at its ordered length, its end flag, the window's end, or `most` edges."""
    if not generator.counts:
        most = min(most, generator.shape.longest)
    clock, samples = generator.clock, len(orders.lengths)
    size = torch.tensor(orders.lengths, device=rng.device)
    if clock.min_gap:
        size = size.clamp(max=(clock.ticks - 1) // clock.min_gap + 1)
    condition = Condition(
        torch.tensor(orders.context, device=rng.device), size, torch.zeros_like(size)
    )
    block = min(MOST_WALKS, MOST_LOGITS // generator.shape.nodes)
    # Batch samples of similar size, so that few steps run on a nearly empty batch.
    blocks = size.argsort(stable=True).split(block) if samples else ()
    edges = [size.new_zeros(5, 0)]
    for rows in blocks:
        edges += _complete_walks(
            Rollout(generator, condition.take(rows), RandomSource(rng)), rows, most
        )

    drawn = torch.cat(edges, 1).cpu().numpy()
    sample, place, *columns = drawn.compress(drawn[-1] < clock.ticks, axis=1)
    lengths = np.bincount(sample, minlength=samples)
    laid_out = np.empty((3, len(sample)), dtype=np.int64)
    laid_out[:, run_starts(lengths)[sample] + place] = columns
    source, target, tick = laid_out
    return Samples(orders.window, orders.context, lengths, source, target, tick)


def _complete_walks(rollout: Rollout, sample: Tensor, most: float) -> list[Tensor]:
    """(5, walks) for each step: sample, place, source, target, and a tick that may be too late."""
    generator, edges = rollout.generator, []
    settings, ticks = generator.settings, generator.clock.ticks
    rollout.resume(0)
    for place in count():
        edge = rollout.extend()
        tick, in_time = edge.tick, edge.tick < ticks
        if place == 0:
            # No sample may be empty: a first edge past the window gets a random tick.
            anywhere = (rollout.random.uniform(len(tick)).double() * ticks).long()
            tick = torch.where(in_time, tick, anywhere)
        ends = edge.source.index, edge.target.index
        edges.append(torch.stack([sample, torch.full_like(sample, place), *ends, tick]))
        going = torch.nonzero(in_time & (edge.end.index == 0))[:, 0]
        if not len(going) or place + 1 == most:
            break
        if len(going) < len(sample):
            rollout.keep(going)
            sample = sample[going]
        if rollout.length == settings.walk_length:
            rollout.resume(settings.overlap)
    return edges
