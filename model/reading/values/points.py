"""Parse coordinates. Each row is read by its own cells alone."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Mask
from tggan.model.core.spellings import SPELLINGS
from tggan.model.reading.roles import Point
from tggan.model.reading.values.column_types import is_missing

_NUMBER = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
# A position of GeoJSON or of WKT, which may have a height. A bounding box has four numbers.
_QUOTED = rf'\s*"?({_NUMBER})"?\s*'
_IN_JSON = rf"\[{_QUOTED},{_QUOTED}(?:,[^,\[\]]+)?\]"
_IN_WKT = rf"[(,]\s*({_NUMBER})\s+({_NUMBER})"
_IN_TEXT = rf"({_NUMBER})\s*[,; ]\s*({_NUMBER})"
_AS_IN_ACCOUNTS = r"^(?:\(([\d.]+)\)|([\d.]+)-)$"  # negative: (87.6) and 87.6-
_NOWHERE = r"(?i)EMPTY|null|None|nan|^\{\s*\}$|^\[\s*\]$"


def parse_point(lats: pl.Series, lons: pl.Series, point: Point) -> tuple[Floats, Mask]:
    """(rows, 2) degrees, and the rows that cannot be read.

    Degrees are NaN where a cell is empty or off the globe, and at 0,0, which stands for no fix.
    """
    if point.spelling:
        degrees = _in_one_cell(lats, point)
        blank = is_missing(lats) | lats.str.contains(_NOWHERE)
    else:
        degrees = np.column_stack([_degrees(lats), _degrees(lons)])
        blank = is_missing(lats) | is_missing(lons)
    unreadable = np.isnan(degrees).any(1) & ~blank.fill_null(True).to_numpy()
    degrees[~((np.abs(degrees) <= [90, 180]).all(1) & degrees.any(1))] = np.nan
    return degrees, unreadable


def _degrees(cells: pl.Series) -> Floats:
    """No coordinate runs into the thousands, so a comma is a decimal one."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        text = cells.str.normalize("NFKC").str.replace(",", ".", literal=True)
        text = text.str.replace("\u2212", "-").str.replace(_AS_IN_ACCOUNTS, "-${1}${2}")
        sign = 1 - 2 * text.str.contains("^[SW]|[SW]$").cast(pl.Int8)
        numbers = text.str.strip_chars("NESW°' \u00a0").cast(pl.Float64, strict=False) * sign
    return numbers.to_numpy()


def _in_one_cell(cells: pl.Series, point: Point) -> Floats:
    template = SPELLINGS[point.spelling].template
    if point.spelling == "a WKB point":
        valid = cells.str.contains(SPELLINGS[point.spelling].sign).fill_null(False)
        packed = bytes.fromhex(cells.filter(valid).str.slice(-32).str.join("").item())
        degrees = np.full((len(cells), 2), np.nan)
        degrees[valid.to_numpy()] = np.frombuffer(packed, "<f8").reshape(-1, 2)[:, ::-1]
        return degrees
    if template.startswith('{"lat'):
        keys = ("lat|latitude", "lng|lon|longitude")
        axes = [cells.str.extract(rf"""["'](?:{key})["']\s*:\s*["']?({_NUMBER})""") for key in keys]
    elif template.index("<lat>") < template.index("<lon>"):
        axes = cells.str.extract_groups(_IN_TEXT).struct.unnest().get_columns()
    else:
        pair = _IN_JSON if SPELLINGS[point.spelling].json else _IN_WKT
        found = cells.str.extract_all(pair).list.get(-(point.end == "target"), null_on_oob=True)
        axes = found.str.extract_groups(pair).struct.unnest().get_columns()[::-1]
    return np.column_stack([each.cast(pl.Float64, strict=False).to_numpy() for each in axes])
