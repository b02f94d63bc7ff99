"""Read times on a dataset's axis, in its units, date order and zone.

Dates become instants, so that the hour which a clock change repeats keeps its order.
"""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.layout import Layout, TimeForm
from tggan.model.forecasting.events.reading.columns import time_columns
from tggan.model.options.reading import ReadOptions, TimeUnit
from tggan.model.reading import ReadError
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.roles import Roles
from tggan.model.reading.summary import show_times
from tggan.model.reading.table import Table
from tggan.model.reading.times.edge_times import read_edge_times
from tggan.model.reading.times.format_vote import FormatVote
from tggan.model.time.restyling import utc_offsets
from tggan.model.time.zones import offsets_at_instant

_UNIX_UNITS: dict[int, TimeUnit] = {1: "s", 10**3: "ms", 10**6: "us", 10**9: "ns"}
_OTHER_UNITS: dict[str, TimeUnit] = {"number": "plain", "spreadsheet": "spreadsheet"}
_KINDS = {"calendar": "dates", "months": "months", "plain": "plain numbers or clock times"}


def settled(layout: Layout, options: ReadOptions) -> ReadOptions:
    """With what the whole dataset decided, which a few rows might decide otherwise."""
    form = time_columns(layout)[0].form or TimeForm("number")
    unit = _UNIX_UNITS[form.per_second] if form.kind == "unix" else _OTHER_UNITS.get(form.kind)
    order = re.match(r"[^Y]*?%-?([dm])", form.pattern)
    day_first = order[1] == "d" if order else options.day_first
    return replace(options, time_unit=unit, day_first=day_first, timezone=layout.timezone)


def read_times(
    table: Table, roles: Roles, layout: Layout, options: ReadOptions, bad_rows: BadRows
) -> Floats:
    options, vote = settled(layout, options), FormatVote.of(None, table.height)

    def in_zone(zone: str | None, faults: BadRows) -> Floats:
        times = read_edge_times(table, roles, replace(options, timezone=zone), faults, vote)
        if times.axis != layout.axis:
            raise ReadError(
                f"{table.title(roles.time[-1])} holds {_KINDS[times.axis]}, but the forecaster's "
                f"data has {_KINDS[layout.axis]}. Write the times as they are there."
            )
        return times.starts

    if not _is_absolute(layout):
        return in_zone(None, bad_rows)
    times = in_zone("UTC", bad_rows)
    if layout.timezone is None and not layout.utc_offset:
        return times
    # A cell that states no offset reads the same in any zone, and is in local time.
    is_local = times == in_zone("Etc/GMT-1", BadRows(table))
    return np.where(is_local, instants(times, layout), times)


def instants(local: Floats, layout: Layout) -> Floats:
    return local - utc_offsets(local, layout)


def show_time(time: float, layout: Layout) -> str:
    if layout.axis == "plain":
        return f"{time:.15g}"
    zone, instant = layout.timezone, np.array([time])
    offset = offsets_at_instant(instant, zone) if zone else layout.utc_offset
    return str(show_times(pl.Series(instant + offset), layout, _is_absolute(layout))[0])


def _is_absolute(layout: Layout) -> bool:
    """Whether the dataset's times are known as instants, and not only by an unnamed clock."""
    form = time_columns(layout)[-1].form or TimeForm("number")
    stated = form.kind == "unix" or re.search("(?i)z|UTC|GMT", form.pattern)
    return layout.axis == "calendar" and bool(layout.timezone or layout.utc_offset or stated)
