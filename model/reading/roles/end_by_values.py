"""Find an end time by its values, under a name that no word list knows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from tggan.model.core.timeline import HOUR
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import DURATION, PERSONAL, TIME
from tggan.model.reading.table import Table
from tggan.model.reading.times.edge_times import read_edge_times
from tggan.model.reading.times.format_vote import FormatVote
from tggan.model.reading.times.numeric import find_unit

_MOST_ROWS, _MOST_TRIED = 500, 6
_IN_ORDER = 0.95  # of the ends are not before their start
_LONGEST_MEDIAN = 6 * HOUR  # an unrelated time of day is twelve hours later on average


class _Excerpt(Table):
    """A table whose sample is all its rows."""

    def typed_batches(self, column: int) -> Iterator[pl.Series]:
        return iter([self.sample[column]])


def find_end_by_values(table: Table, roles: Roles, options: ReadOptions) -> None:
    """The time that follows the start soonest, by a span that varies."""
    if not roles.time or roles.end_time or roles.place is not None or "end_time" in roles.declined:
        return
    lengths = {
        end: length
        for end in _candidates(table, roles)[:_MOST_TRIED]
        if (length := _usual_length(table, replace(roles, end_time=end), options)) is not None
    }
    if lengths:
        roles.end_time = min(lengths, key=lengths.__getitem__)
        table.notes.append(
            f"{table.title(roles.end_time[-1])} is taken for the end time, since it follows "
            "soon after the start. If it is none, add end_time=none."
        )


def _candidates(table: Table, roles: Roles) -> list[tuple[int, ...]]:
    start = roles.time[-1]
    # Where the header's words are understood, "updated at" is known not to say "end".
    understood = table.name(start).is_time
    if understood and table.name(start).side is None:
        return []
    refused = PERSONAL | DURATION | (TIME if understood else frozenset())
    names = {c: table.name(c) for c in table.columns if c not in roles.taken}
    free = [c for c, name in names.items() if not (name.has(refused) or name.side == "start")]

    def of_kind(kind: str) -> list[int]:
        return [column for column in free if table.kinds[column] == kind]

    if table.kinds[start] == "number":
        unit = find_unit(table, start)
        return [(c,) for c in of_kind("number") if unit == find_unit(table, c) != "plain"]
    dated = product(of_kind("date"), of_kind("clock"))
    return [*dated, *((column,) for column in (*of_kind("timestamp"), *of_kind("clock")))]


def _usual_length(table: Table, roles: Roles, options: ReadOptions) -> float | None:
    sample = [cells.gather_every(len(cells) // _MOST_ROWS + 1) for cells in table.sample]
    rows = np.arange(len(sample[0]))
    excerpt = replace(
        _Excerpt(**vars(table)), lines=rows, sample=sample, sample_rows=rows, notes=[], unsettled=[]
    )
    vote = FormatVote.of(None, len(rows))
    for day_first in (True, False) if options.day_first is None else (options.day_first,):
        with suppress(InputError):
            given = replace(options, day_first=day_first)
            times = read_edge_times(excerpt, roles, given, BadRows(excerpt), vote)
            assert times.ends is not None
            lengths = times.ends - times.starts
            lengths = lengths[np.isfinite(lengths)]
            if len(lengths) >= max(_IN_ORDER * sample[roles.end_time[-1]].count(), len(rows) / 2):
                usual = float(np.median(lengths))
                if np.ptp(lengths) > 0 and usual <= _LONGEST_MEDIAN:
                    return usual
    return None
