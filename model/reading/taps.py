"""Taps and check-ins as trips."""

from dataclasses import replace

import numpy as np

from tggan.model.dataset import Dataset
from tggan.model.reading.refusal import ReadError
from tggan.model.windows import cut


def taps_to_trips(taps: Dataset) -> Dataset:
    """A trip leaves a place at the time of the last tap there, for the place of the next tap.

    `taps` has the place as both its source and its target. No trip crosses into another window.
    """
    samples = cut(taps)
    order = samples.rows
    places = taps.rows["source"].to_physical().to_numpy()[order]
    moves = places[1:] != places[:-1]
    moves[np.cumsum(samples.lengths)[:-1] - 1] = False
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
