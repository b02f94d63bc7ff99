"""The rows that lie between an upload's `start` and `end`."""

import numpy as np

from tggan.model.core.arrays import Floats, Mask
from tggan.model.core.layout import Axis
from tggan.model.core.timeline import DAY
from tggan.model.options.reading import ReadOptions
from tggan.model.time import parse_bound
from tggan.model.time.window_options import day_start


def within_period(times: Floats, axis: Axis, options: ReadOptions) -> Mask:
    """Both are included, and a date stands for its whole day, from when days start."""
    inside = np.ones(len(times), bool)
    for field, text in (("start", options.start), ("end", options.end)):
        if text is None:
            continue
        bound = parse_bound(text, axis, field)
        whole_day = axis == "calendar" and len(text.strip()) <= len("2024-05-06")
        bound += day_start(options) if whole_day else 0
        if field == "start":
            inside &= times >= bound
        else:
            inside &= times < bound + DAY if whole_day else times <= bound
    return inside
