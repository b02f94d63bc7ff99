"""Whole samples from truncated walks (section 4.2.1)."""

import math
from itertools import count

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import run_starts
from tggan.model.core.samples import Orders, Samples
from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.generator import Generator
from tggan.model.engines.adversarial.walker import Walker
from tggan.model.engines.adversarial.walks import Brief

MOST_WALKS, MOST_LOGITS = 1000, 2**21  # at once; larger blocks leave the cache


@torch.inference_mode()
def assemble(
    generator: Generator, orders: Orders, rng: torch.Generator, most: float = math.inf
) -> Samples:
    """A sample ends with its volume or its end flag, when its budget is spent, or at `most`."""
    if not generator.counts:
        most = min(most, generator.shape.longest)
    clock, samples = generator.clock, len(orders.lengths)
    size = torch.tensor(orders.lengths, device=rng.device)
    if clock.min_gap:
        size = size.clamp(max=(clock.ticks - 1) // clock.min_gap + 1)
    brief = Brief(torch.tensor(orders.context, device=rng.device), size, torch.zeros_like(size))
    block = min(MOST_WALKS, MOST_LOGITS // generator.shape.nodes)
    # Samples of similar size go together, so that few steps serve only a few of them.
    blocks = size.argsort(stable=True).split(block) if samples else ()
    edges = [size.new_zeros(5, 0)]
    for rows in blocks:
        edges += _walk_to_the_end(Walker(generator, brief.take(rows), Chance(rng)), rows, most)

    drawn = torch.cat(edges, 1).cpu().numpy()
    sample, place, *columns = drawn.compress(drawn[-1] < clock.ticks, axis=1)
    lengths = np.bincount(sample, minlength=samples)
    laid_out = np.empty((3, len(sample)), dtype=np.int64)
    laid_out[:, run_starts(lengths)[sample] + place] = columns
    source, target, tick = laid_out
    return Samples(orders.window, orders.context, lengths, source, target, tick)


def _walk_to_the_end(walker: Walker, sample: Tensor, most: float) -> list[Tensor]:
    """(5, walks) for each step: sample, place, source, target, and a tick that may be too late."""
    generator, edges = walker.generator, []
    settings, ticks = generator.settings, generator.clock.ticks
    walker.resume(0)
    for place in count():
        edge = walker.extend()
        tick, in_time = edge.tick, edge.tick < ticks
        if place == 0:
            # No sample is empty: a first edge with no time left falls anywhere, and is the last.
            anywhere = (walker.chance.uniform(len(tick)).double() * ticks).long()
            tick = torch.where(in_time, tick, anywhere)
        ends = edge.source.index, edge.target.index
        edges.append(torch.stack([sample, torch.full_like(sample, place), *ends, tick]))
        going = torch.nonzero(in_time & (edge.end.index == 0))[:, 0]
        if not len(going) or place + 1 == most:
            break
        if len(going) < len(sample):
            walker.keep(going)
            sample = sample[going]
        if walker.length == settings.walk_length:
            walker.resume(settings.overlap)
    return edges
