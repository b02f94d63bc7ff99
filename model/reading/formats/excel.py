"""Read Excel workbooks."""

import re
import zipfile
import zlib
from pathlib import Path

import fastexcel
import polars as pl

from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError, listed, quoted, which_sheet_error
from tggan.model.reading.formats.raw_cells import RawCells, numbered
from tggan.model.reading.formats.unpacking import BLOCK

_FIRST_DAYS = {"1899-12-31": 0, "1900-01-01": 1, "1900-01-02": 2, "1904-01-01": 0, "1904-01-02": 1}
_TITLES = 2  # dates that may stand above a table, such as that of its export
_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]+)(\d{1,12})["']""")


def read_workbook(path: Path, sheet: str | None) -> RawCells:
    try:
        _check_size(path)
        workbook = fastexcel.read_excel(path.read_bytes())
        name = _choose(workbook, sheet)
        cells = _cells(workbook, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ReadError("The workbook is damaged. Save it again as xlsx or as CSV.") from error
    notes = [f"Only the sheet {quoted(name)} was read."] * (len(workbook.sheet_names) > 1)
    cells = pl.DataFrame([_clock_times(column) for column in cells])
    raw = RawCells(numbered(cells, 1).iter_slices(100_000), row_noun="row", notes=notes)
    if any(map(_mixes_clocks_and_dates, cells)):
        raw.unsettled.append("whether a column holds dates or clock times (write one kind)")
    return raw


def _mixes_clocks_and_dates(cells: pl.Series) -> bool:
    clocks = cells.str.contains(r"^(?:1899-12-31 )?\d\d:\d\d:").any()
    return clocks and cells.str.contains(r"^(?:19|2\d)\d\d-\d\d-\d\d ").sum() > _TITLES


def _clock_times(cells: pl.Series) -> pl.Series:
    """A time of day is stored as a timestamp on day zero, and 25:10 as one on the day after."""
    if cells.str.contains_any(list(_FIRST_DAYS)).sum() <= cells.count() / 2:
        return cells
    return cells.str.replace_many(
        {
            f"{day} {hour:02}:": f"{24 * number + hour:02}:"
            for day, number in _FIRST_DAYS.items()
            for hour in range(24)
        }
    )


def _check_size(path: Path) -> None:
    """The reader holds a sheet's whole rectangle, even if only its corners are filled."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        size = sum(part.file_size for part in parts)
        limits.check_unpacked(size, path.stat().st_size, limits.WORKBOOK)
        for part in parts:
            if part.filename.endswith("workbook.bin"):
                raise ReadError("The workbook is binary (xlsb). Save it as xlsx or as CSV.")
            rows, columns, tail = 0, 0, b""
            with archive.open(part) as stream:
                while block := stream.read(BLOCK):
                    found = _CELL.findall(tail + block) or [(b"A", b"0")]
                    letters, numbers = zip(*found, strict=True)
                    rows = max(rows, *map(int, numbers))
                    columns = max(columns, *map(_column_number, set(letters)))
                    tail = block[-32:]
                    limits.check_columns(columns)
                    limits.check(
                        rows * columns,
                        limits.SHEET_CELLS,
                        "A sheet spans more than {} cells",
                        "Save it as CSV.",
                    )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters[:4].upper()[::-1]))


def _choose(workbook: fastexcel.ExcelReader, wanted: str | None) -> str:
    """The sheet that was named, or the only one that could hold the table."""
    names = workbook.sheet_names
    if wanted is not None:
        for name in names:
            if name.strip().casefold() == wanted.strip().casefold():
                return name
        raise ReadError(f"There is no sheet {quoted(wanted)}, only {listed(names)}.", "sheet")
    if len(names) == 1:
        return names[0]
    sizes = {}
    for name in names:
        sheet = workbook.load_sheet(name, header_row=None, n_rows=1)
        if sheet.visible == "visible" and sheet.width >= 3 and sheet.total_height >= 2:
            sizes[name] = sheet.total_height
    if len(sizes) > 1:
        raise which_sheet_error(
            "Several sheets hold a table", sorted(sizes, key=lambda s: -sizes[s])
        )
    return next(iter(sizes), names[0])


def _cells(workbook: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
