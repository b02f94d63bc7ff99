"""Choose the time zone, from the options or from the file's UTC offsets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.timeline import DAY
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.table import Table
from tggan.model.reading.times import TimeColumn
from tggan.model.reading.times.format_vote import FormatVote
from tggan.model.time.zones import offsets_at_instant, zone_name, zone_with

_PROBES = 2000  # days on which a zone must have the file's offset


@dataclass(frozen=True)
class LocalTime:
    timezone: str | None = None
    utc_offset: int = 0  # where there is no timezone
    absolute: bool = False  # whether the times are known as instants
    stated: bool = False  # whether the zone, or the lack of one, owes nothing to the cells' offsets

    def of(self, parsed: TimeColumn) -> Floats:
        """A cell that states no offset is in local time already."""
        if parsed.offsets is None or parsed.axis != "calendar":
            return parsed.values
        return self.shifted(parsed.values, parsed.offsets)

    def shifted(self, clock: Floats, offsets: Floats) -> Floats:
        instants = clock - offsets
        instants += (
            offsets_at_instant(instants, self.timezone) if self.timezone else self.utc_offset
        )
        return np.where(np.isnan(offsets), clock, instants)


def local_time(
    table: Table,
    columns: dict[int, TimeColumn],
    options: ReadOptions,
    bad_rows: BadRows,
    vote: FormatVote,
) -> LocalTime:
    """The zone that was named or, failing that, one that keeps the file's own clock."""
    named = options.timezone or table.timezone
    timezone = zone_name(named) if named else None
    start = next(iter(columns.values()))
    if start.axis != "calendar":
        if timezone:
            table.notes.append("The times are not dates, so the timezone has no effect.")
        return LocalTime()
    if timezone or all(each.offsets is None for each in columns.values()):
        return LocalTime(timezone, absolute=timezone is not None, stated=True)
    # One cell with an offset must not cost all the others their rows, so none is ever skipped.
    for column, each in columns.items():
        bare = ~np.isnan(each.values) & (each.offsets is None or np.isnan(each.offsets))
        expected = "a time with an offset, as others are (with a timezone, it counts as local)"
        bad_rows.unreadable(column, bare, expected, kept="taken as local time")
    stated = start.offsets
    if stated is None or not vote.many_have(np.nan_to_num(stated) != 0):
        table.notes.append(
            "The times are in UTC, and so are the days. For local days, add a timezone such as "
            "timezone=Europe/Berlin."
        )
        return LocalTime(absolute=True)
    seen = pl.DataFrame({"instant": start.values - stated, "offset": stated})
    return _from_offsets(table, seen.with_columns(voter=vote.of_row).drop_nans(), vote.enough)


def _from_offsets(table: Table, seen: pl.DataFrame, enough: int) -> LocalTime:
    """Infer the zone from the offsets that many people have. A few may be abroad."""
    many = pl.col("voter").n_unique() >= enough
    usual = seen.group_by("offset").agg(many=many).filter("many")["offset"]
    if len(usual) == 1:
        return LocalTime(utc_offset=int(usual[0]), absolute=True)
    days = (
        seen.filter(pl.col("offset").is_in(usual.implode()))
        .group_by("offset", day=pl.col("instant") // DAY)
        .agg(pl.col("instant").quantile(0.5, "lower"), many=many)
        .filter(pl.col("many") | ~pl.col("many").any().over("offset"))
    )
    probes = days.sort("instant").gather_every(days.height // _PROBES + 1)
    instants, offsets = probes["instant"].to_numpy(), probes["offset"].cast(pl.Int64).to_numpy()
    zone = zone_with(instants, offsets) if len(usual) else None
    if zone:
        table.notes.append(f"The offsets are those of {zone}. Add a timezone if it is another.")
        return LocalTime(zone, absolute=True)
    table.notes.append(
        "The offsets fit no single zone, so all times were put into UTC. For local days, add a "
        "timezone."
    )
    return LocalTime(absolute=True)
