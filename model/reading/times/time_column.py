"""One column of times, as it was read."""

from dataclasses import dataclass

from tggan.model.core.arrays import Floats, Mask
from tggan.model.core.layout import Axis, TimeForm


@dataclass
class Moments:
    values: Floats  # on the axis, by the clock that the file shows; NaN where empty or unreadable
    unreadable: Mask
    expected: str  # what an unreadable cell is not
    axis: Axis
    form: TimeForm
    offsets: Floats | None = None  # from UTC, where any cell states one; NaN where a cell does not
    clock_only: bool = False
