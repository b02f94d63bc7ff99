"""A trip that runs past the end of its window must end before the person's next one starts."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema


def overruns(schema: Schema, tick: Ints, duration: Ints) -> Mask:
    rules = schema.durations
    if rules is None or rules.pause is None or schema.layout.having("sample"):
        return np.zeros(len(tick), bool)
    return duration + rules.pause > (schema.timeline.stride - tick) * rules.parts


def fitted(schema: Schema, duration: Ints, room: Ints) -> Ints:
    """Cut short where the next trip starts `room` ticks after this one."""
    rules = schema.durations
    assert rules is not None
    return np.asarray(
        np.minimum(duration, (room * rules.parts - (rules.pause or 0)).clip(rules.shortest))
    )


def without_overlaps(schema: Schema, samples: Samples) -> Samples:
    """For consecutive samples, beyond whose last window anyone may start at once."""
    if samples.duration is None or samples.unit is None:
        return samples
    last, stride = samples.starts + samples.lengths - 1, schema.timeline.stride
    late = np.flatnonzero(overruns(schema, samples.tick[last], samples.duration[last]))
    if not len(late):
        return samples
    order = np.lexsort((samples.window, samples.unit))
    next_start = np.maximum(samples.window.max(), samples.window + 1) * stride
    now, then = (each[np.diff(samples.unit[order]) == 0] for each in (order[:-1], order[1:]))
    next_start[now] = samples.window[then] * stride + samples.tick[samples.starts[then]]
    room = (next_start - samples.window * stride - samples.tick[last])[late]
    duration = samples.duration.copy()
    duration[last[late]] = fitted(schema, duration[last[late]], room)
    return replace(samples, duration=duration)
