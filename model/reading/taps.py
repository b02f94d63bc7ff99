"""Taps and check-ins as trips."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.dataset import Dataset
from tggan.model.reading.refusal import ReadError
from tggan.model.timeline import DAY
from tggan.model.window_options import day_start, declared_window


def taps_to_trips(taps: Dataset) -> Dataset:
    """A trip leaves a place at the time of the last tap there, for the place of the next tap.

    `taps` has the place as both its source and its target. No trip crosses into another window.
    """
    keys = [*(key for key in ("person", "sample") if key in taps.rows), "window"]
    ordered = taps.rows.select(*keys[:-1], "time", window=_window(taps)).with_row_index("row")
    ordered = ordered.sort(*keys, "time", "row")
    order = ordered["row"].to_numpy()
    places = taps.rows["source"].to_physical().to_numpy()[order]
    goes_on = ordered.select(pl.all_horizontal(pl.col(keys) == pl.col(keys).shift()))
    moves = (places[1:] != places[:-1]) & goes_on.to_series()[1:].to_numpy()
    if not moves.any():
        raise ReadError(
            "No person taps at two places within one window, so there are no trips. Give a "
            "longer window, such as window=1w or window=all.",
            options={"window": "all"},
        )
    leaving, arriving = order[:-1][moves], order[1:][moves]
    in_file = np.argsort(leaving)
    trips = taps.rows[leaving[in_file]]
    return replace(taps, rows=trips.with_columns(target=taps.rows["source"][arriving[in_file]]))


def _window(taps: Dataset) -> pl.Expr:
    """From the options alone: privacy needs each person's trips to follow from their own taps."""
    calendar = taps.layout.axis == "calendar"
    length = declared_window(taps.options, taps.layout.axis)
    if length is None and calendar and "sample" not in taps.rows:
        length = Fraction(DAY)
    if not isinstance(length, Fraction):
        return pl.lit(0)
    monday = 4 * DAY if length % (7 * DAY) == 0 else 0
    origin = day_start(taps.options) + monday if calendar else 0
    return (pl.col("time") - origin) // float(length)
