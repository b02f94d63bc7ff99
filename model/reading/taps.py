"""Turn each person's consecutive taps or check-ins into trips."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.core.timeline import DAY
from tggan.model.reading.errors import ReadError
from tggan.model.reading.votes.own_cells import OWN_TIME, own
from tggan.model.time.window_options import day_start, declared_window


def taps_to_trips(taps: Dataset) -> Dataset:
    """A trip leaves a place at the time of the last tap there, for the place of the next tap.

    `taps` has the place as both its source and its target. No trip crosses into another window.
    """
    # By the row's own clock, since other people's rows decide the zone of `time`.
    time = OWN_TIME if OWN_TIME in taps.rows else "time"
    window = taps.rows.with_columns(window=_window(taps, time))["window"]
    keys = [each.to_numpy() for each in (*taps.rows.select(taps.ids), window)]
    order = order_by(*keys, taps.rows[time].to_numpy())
    places = {"target": "source"}
    if own("source") in taps.rows:
        places[own("target")] = own("source")
    moves = np.diff(taps.rows[[*places.values()][-1]].to_physical().to_numpy()[order]) != 0
    if taps.layout.has_points:
        places |= {"target_lat": "source_lat", "target_lon": "source_lon"}
        moves = np.diff(taps.rows["source_lat", "source_lon"].to_numpy()[order], axis=0).any(1)
    moves[firsts_of_runs(*(key[order] for key in keys))[1:] - 1] = False
    if not moves.any():
        raise ReadError(
            "No person taps at two places within one window, so there are no trips. Give a "
            "longer window, such as window=1w or window=all.",
            options={"window": "all"},
        )
    leaving, arriving = order[:-1][moves], order[1:][moves]
    in_file = order_by(leaving)
    trips = taps.rows[leaving[in_file]]
    targets = {key: taps.rows[place][arriving[in_file]] for key, place in places.items()}
    return replace(taps, rows=trips.with_columns(**targets))


def _window(taps: Dataset, time: str) -> pl.Expr:
    """From the options alone: privacy needs each person's trips to follow from their own taps."""
    calendar = taps.layout.axis == "calendar"
    length = declared_window(taps.options, taps.layout.axis)
    if length is None and calendar and "sample" not in taps.rows:
        length = Fraction(DAY)
    if not isinstance(length, Fraction):
        return pl.lit(0)
    monday = 4 * DAY if length % (7 * DAY) == 0 else 0
    origin = day_start(taps.options) + monday if calendar else 0
    return (pl.col(time) - origin) // float(length)
