"""Keep the two sides of a graph apart, whichever engine draws it."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.samples import Samples


def sides_of(source: Ints, target: Ints, nodes: int) -> list[bool] | None:
    """Which nodes are targets, if no source is one."""
    receives = np.bincount(target, minlength=nodes) > 0
    return None if receives[source].any() else receives.tolist()


def on_their_sides(samples: Samples, sides: list[bool], rng: np.random.Generator) -> Samples:
    """An edge that runs backwards is turned. One within a side gets another edge's end."""
    receives = np.array(sides)

    def is_target(codes: Ints) -> Mask:
        return receives[codes % len(receives)]  # a grown graph has several blocks of nodes

    turned = is_target(samples.source) & ~is_target(samples.target)
    source = np.where(turned, samples.target, samples.source)
    target = np.where(turned, samples.source, samples.target)
    for codes, side in ((source, False), (target, True)):
        if (wrong := is_target(codes) != side).any():
            right = np.flatnonzero(receives == side) if wrong.all() else codes[~wrong]
            codes[wrong] = rng.choice(right, int(wrong.sum()))
    return replace(samples, source=source, target=target)
