"""Collect bad rows: skip those with an empty cell, and refuse a file with an unreadable one."""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Mask
from tggan.model.reading.errors import ReadError, counted, quoted
from tggan.model.reading.table import Table

_SHOWN = 5
_LISTED = 100
_FEW_LOST, _LOST_SHARE = 20, 0.05
_FULL = "a full row"
_SKIP = {"skip_bad_rows": "true"}


@dataclass(frozen=True)
class SkippedRow:
    line: int
    reason: str


@dataclass(frozen=True)
class _BadCells:
    column: int
    rows: Mask
    expected: str | None  # None for an empty cell
    kept: str = ""  # what becomes of the cells, if their rows are not skipped


class BadRows:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._bad_cells: list[_BadCells] = []

    def empty(self, column: int, rows: Mask) -> None:
        if rows.any():
            self._bad_cells.append(_BadCells(column, rows, None))

    def unreadable(self, column: int, rows: Mask, expected: str, kept: str = "") -> None:
        """`expected` says what the cells should hold, such as "a number".

        Where other people's rows decide that, this row is never skipped: its cell is `kept`.
        """
        if rows.any():
            self._bad_cells.append(_BadCells(column, rows, expected, kept))

    def short_rows(self) -> None:
        """Mark short rows of a space-separated file, where it is unknown which cell is missing."""
        table = self._table
        if table.separator == " ":
            last = table.columns[-1]
            rows = np.concatenate([cells.is_null().to_numpy() for cells in table.batches(last)])
            self.unreadable(last, rows, _FULL)

    def usable(self, skip_bad_rows: bool) -> Mask:
        """The rows to keep. Raises if bad rows may not be skipped."""
        table = self._table
        if table.overlong and not skip_bad_rows:
            lines = table.overlong[:_LISTED]
            raise ReadError(
                f"The table has {len(table.names)} columns, but there are more cells on "
                f"{counted(len(table.overlong), table.row_noun)}: "
                f"{', '.join(map(str, lines[:_SHOWN]))}. Put quotes around cells that hold the "
                "separator, or add skip_bad_rows=true to the call.",
                options=_SKIP,
                lines=lines,
            )
        usable = np.ones(table.height, bool)
        for fault in sorted(self._bad_cells, key=lambda fault: fault.expected is not None):
            bad = fault.rows & usable
            skippable = bool(fault.kept or (usable & ~bad).any())
            if fault.expected and bad.any() and not (skip_bad_rows and skippable):
                raise self._refusal(fault, bad, skippable)
            if fault.kept and bad.any():
                table.notes.append(
                    f"{table.title(fault.column)} is not {fault.expected} on "
                    f"{table.line_list(np.flatnonzero(bad))}. Those cells are {fault.kept}."
                )
                continue
            usable &= ~bad
            if not usable.any():
                raise table.refusal(
                    f"No row is complete: {table.title(fault.column)} is empty in "
                    f"{counted(int(fault.rows.sum()), 'row')} of {table.height:,}."
                )
        return usable

    def check_losses(self, besides: int | None) -> None:
        """Ask before many rows are left out for empty cells: they are seldom a random part."""
        table = self._table
        empty = [f for f in self._bad_cells if f.expected is None and f.column != besides]
        lost = np.flatnonzero(np.any([fault.rows for fault in empty], axis=0))
        if len(lost) > max(_FEW_LOST, _LOST_SHARE * table.height):
            worst = max(empty, key=lambda fault: int(fault.rows.sum()))
            raise table.refusal(
                f"{counted(len(lost), 'row')} of {table.height:,} would be left out, most often "
                f"because {table.title(worst.column).replace('C', 'c', 1)} is empty "
                f"({table.line_list(np.flatnonzero(worst.rows))}). Name a fuller column, or add "
                "skip_bad_rows=true to model the other rows alone.",
                options=_SKIP,
            )

    def skipped(self) -> list[SkippedRow]:
        """The first rows that are left out, with the reason for each."""
        table = self._table
        reasons = dict.fromkeys(table.overlong[:_LISTED], "The row has too many cells.")
        for fault in (each for each in self._bad_cells if not each.kept):
            what = f"is not {fault.expected}" if fault.expected else "is empty"
            reason = f"{table.title(fault.column)} {what}."
            for line in table.lines[np.flatnonzero(fault.rows)[:_LISTED]].tolist():
                reasons.setdefault(
                    line, "The row lacks a cell." if fault.expected == _FULL else reason
                )
        return [SkippedRow(*each) for each in sorted(reasons.items())[:_LISTED]]

    def _refusal(self, fault: _BadCells, bad: Mask, skippable: bool) -> ReadError:
        table, rows = self._table, np.flatnonzero(bad)
        examples = ", ".join(
            f"{quoted(text)} on {table.row_noun} {table.lines[row]}"
            for row, text in zip(rows, table.cells(fault.column, rows[:_SHOWN]), strict=False)
        )
        more = f" and {len(rows) - _SHOWN:,} more" * (len(rows) > _SHOWN)
        fix = "Mend the file, or add skip_bad_rows=true to the call."
        fix = fix if skippable else "Name another column."
        message = (
            f"{table.title(fault.column)} has what is not {fault.expected}: {examples}{more}. {fix}"
        )
        if fault.expected == _FULL:
            message = (
                f"A cell is missing on {table.line_list(rows)}, and spaces do not show which. "
                f"Write NA in its place{', or add skip_bad_rows=true to the call' * skippable}."
            )
        return ReadError(
            message,
            options=_SKIP if skippable else None,
            lines=table.lines[rows[:_LISTED]].tolist(),
        )
