"""Vote on how times are written, and on their zone."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.layout import Column, Layout, TimeForm
from tggan.model.core.timeline import HOUR
from tggan.model.reading.votes.own_cells import by_text, own_offset, own_pattern
from tggan.model.reading.votes.poll import Ballots, Poll, Questions, Tally, Voters
from tggan.model.time.zones import offsets_at_instant, zones_between

_QUARTER = HOUR // 4
_OFFSETS = np.arange(-12 * HOUR, 14 * HOUR + 1, _QUARTER)
# What only some of a person's rows show: the pattern that has the quirk, and where it may be.
_QUIRKS = {
    "short hours": ("%-[HIq]", "%([HI])", r"%-\1"),
    "short days": ("%-d", "%d", "%-d"),
    "short months": ("%-m", "%m", "%-m"),
    "offsets": ("%:z", "Z$", "%:z"),
}
_DATE = "%[Yy]"


def plain_patterns(voters: Voters, column: Column) -> pl.DataFrame:
    """Each unit's pattern for a column of text, without seconds and quirks."""
    patterns = voters.rows[own_pattern(column.key)]
    rows = voters.one_row_each(patterns.is_not_null().to_numpy())
    plain = patterns.gather(rows).cast(pl.String).str.replace_all("%-", "%", literal=True)
    plain = plain.str.replace("%q", "%H").str.replace("[:.h]?%S", "").str.replace("%:z$", "Z")
    return pl.DataFrame({"unit": voters.unit[rows], "pattern": plain})


def usual_pattern(column: Column, layout: Layout, beside_date: bool, selected: list[str]) -> str:
    """The heaviest pattern, and one with a clock before dates alone. Failing any, ISO 8601."""
    if selected:
        return next((each for each in selected if re.search("%[HI]", each)), selected[0])
    if layout.axis == "months":
        return "%Y-%m"
    if column.role.endswith("_part"):
        return "%Y-%m-%d"
    return "%H:%M" if beside_date or layout.axis == "plain" else "%Y-%m-%d %H:%M"


def format_ballots(voters: Voters, patterns: dict[Column, str]) -> dict[str, Ballots]:
    def showing(shown: str, columns: list[Column]) -> Ballots:
        rows: Mask = np.zeros(len(voters.unit), bool)
        for column in columns:
            own = voters.rows[own_pattern(column.key)]
            rows |= (
                by_text(own, lambda texts: texts.str.contains(shown)).fill_null(False).to_numpy()
            )
        return voters.any_row(rows)

    ballots = {
        f"seconds of {column.name}": showing("%S", [column])
        for column, pattern in patterns.items()
        if "%M" in pattern
    }
    for quirk, (shown, place, _) in _QUIRKS.items():
        if columns := [column for column, each in patterns.items() if re.search(place, each)]:
            ballots[quirk] = showing(shown, columns)
    if clocks := [column for column, each in patterns.items() if not re.search(_DATE, each)]:
        ballots["hours past 24"] = showing("%-?q", clocks)
    return ballots


def voted_forms(
    patterns: dict[Column, str], tallies: dict[str, Tally], day_starts: int
) -> dict[Column, TimeForm]:
    def shown(question: str) -> bool:
        return question in tallies and tallies[question].clear(0)

    dated = {column.role.removesuffix("_part") for column in patterns if "_part" in column.role}
    forms = {}
    for column, plain in patterns.items():
        pattern, rollover = plain, 0
        if shown(f"seconds of {column.name}"):
            pattern = re.sub("([:.h]?)%M", r"\1%M\1%S", pattern)
        for quirk, (_, place, spelled) in _QUIRKS.items():
            pattern = re.sub(place, spelled, pattern) if shown(quirk) else pattern
        if shown("hours past 24") and ("_part" in column.role or not re.search(_DATE, pattern)):
            pattern, rollover = pattern.replace("H", "q"), day_starts * bool(dated)
        forms[column] = TimeForm("text", pattern, rollover=rollover)
    return forms


def vote_zone(poll: Poll, layout: Layout) -> Layout:
    """One offset that many have, or a zone that changes between two. Failing those, UTC."""
    tallies = poll.count("UTC offsets", _offset_ballots).values()
    votes = np.max([tally.votes for tally in tallies], axis=0)
    clear = {choice for tally in tallies for choice in tally.clear_choices()}
    usual = _OFFSETS[sorted(clear, key=lambda choice: -votes[choice])].tolist()
    if len(usual) < 2:
        return replace(layout, utc_offset=usual[0] if usual else 0)
    zones = zones_between(*sorted(usual[:2]))

    def ballots(voters: Voters) -> Questions:
        offsets, usable = _offsets(voters)
        rows = voters.one_row_each(usable)
        instants = voters.own("time").to_numpy()[rows] - offsets[rows]
        fits = [offsets_at_instant(instants, zone) == offsets[rows] for zone in zones]
        return {"zone": voters.first_fitting(rows, fits)}

    zone = poll.count("time zone", ballots)["zone"].last_fitting()
    return layout if zone is None else replace(layout, timezone=zones[zone])


def _offsets(voters: Voters) -> tuple[Ints, Mask]:
    """Of each row, and whether it states one that a place can have."""
    stated = pl.repeat(None, len(voters.unit), dtype=pl.Int32, eager=True)
    offset = voters.rows.get_column(own_offset("time"), default=stated)
    usable = offset.is_in(_OFFSETS.tolist()).fill_null(False).to_numpy()
    return offset.fill_null(0).to_numpy().astype(np.int64), usable


def _offset_ballots(voters: Voters) -> Questions:
    offsets, usable = _offsets(voters)
    seen = pl.DataFrame({"unit": voters.unit, "choice": (offsets - _OFFSETS[0]) // _QUARTER})
    choice = pl.col("choice")
    own = seen.filter(usable).group_by("unit").agg(lowest=choice.min(), highest=choice.max())
    return {
        end: Ballots(own["unit"].to_numpy(), own[end].to_numpy(), len(_OFFSETS))
        for end in ("lowest", "highest")
    }
