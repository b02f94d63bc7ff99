"""A dataset's files, and the summary of them all."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import polars as pl

from tggan.model.core.layout import Layout
from tggan.model.parts.counting import are_near, counted, totals
from tggan.model.parts.description import Part
from tggan.model.parts.stored import StoredDataset
from tggan.model.reading.summary import Summary, show_times

_LISTED = 100


@dataclass(frozen=True)
class File:
    id: str
    name: str
    digest: str  # of its bytes
    part: Part
    summary: Summary  # as it was read


@dataclass(frozen=True)
class Contents:
    files: tuple[File, ...]
    layout: Layout
    summary: Summary


def contents_of(stored: StoredDataset, files: Sequence[File], changed: Sequence[Part]) -> Contents:
    """Count again the files near the `changed` parts, which have come or gone.

    `stored` has the parts as they were. One that is still first in time and place keeps its counts.
    """
    before = {part.folder: at for at, part in enumerate(stored.parts)}
    fresh: list[File] = []
    for file in files:
        at = before.get(file.part.folder)
        ahead = [part for part in changed if at is not None and before.get(part.folder, at) < at]
        if at is None or any(are_near(stored, file.part, part) for part in ahead):
            file = replace(file, part=counted(stored, file.part, [each.part for each in fresh]))
        fresh.append(file)
    stored = replace(stored, parts=[file.part for file in fresh])
    return Contents(tuple(fresh), stored.layout, _summary(stored, fresh))


def shown_span(stored: StoredDataset, parts: Sequence[Part]) -> dict[str, str | float]:
    assert stored.description.precedent is not None
    times = pl.Series([min(part.first for part in parts), max(part.last for part in parts)])
    shown = show_times(times, stored.layout, stored.description.precedent.absolute)
    return dict(zip(("first_time", "last_time"), shown, strict=True))


def _summary(stored: StoredDataset, files: Sequence[File]) -> Summary:
    """The preview and the columns are the first file's. The notes are also the last file's."""
    first, last = files[0].summary, files[-1].summary
    summaries = [file.summary for file in files]
    name = f"In {files[-1].name}: " * (len(files) > 1)
    skipped = [replace(row, reason=name + row.reason) for row in last.skipped]
    doubts = {(doubt.kind, doubt.column): doubt for each in summaries for doubt in each.doubts}
    return replace(
        first,
        **asdict(totals(stored)),
        **shown_span(stored, stored.parts),  # type: ignore[arg-type]
        skipped_rows=sum(each.skipped_rows for each in summaries),
        skipped=(skipped or first.skipped)[:_LISTED],
        outside_period=sum(each.outside_period for each in summaries),
        timezone=stored.layout.timezone,
        notes=first.notes + [name + note for note in last.notes if note not in first.notes],
        doubts=tuple(doubts.values()),
    )
