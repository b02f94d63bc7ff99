"""Columns that a file gives as numbers or timestamps. They are spelled out only where needed."""

import polars as pl


def keeps_its_type(cells: pl.Series) -> bool:
    return cells.dtype.is_integer() or cells.dtype in (pl.Float64, pl.Datetime)


def as_text(cells: pl.Series) -> pl.Series:
    """As a CSV would have them."""
    kind = cells.dtype
    if isinstance(kind, pl.Datetime):
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if kind.time_zone else ""))
    if kind == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    if kind == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    if cells.dtype.is_float():  # whole numbers turn into floats where a column has gaps
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if kind == pl.Binary:
        try:
            return cells.cast(pl.String)
        except pl.exceptions.PolarsError:
            return cells.bin.encode("hex")
    if isinstance(kind, pl.Struct) and all(each.dtype.is_float() for each in kind.fields):
        return cells.struct.json_encode()  # a position
    if kind.is_nested() or isinstance(kind, pl.BaseExtension):
        return pl.Series([], dtype=pl.String).extend_constant(None, len(cells))
    return cells.cast(pl.String)
