"""Open a file of any supported format as a `Table`."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from tggan.model.options.reading import ReadOptions
from tggan.model.reading import limits
from tggan.model.reading.formats import trimming
from tggan.model.reading.formats.csv import read_delimited
from tggan.model.reading.formats.encoding import decode, is_settled
from tggan.model.reading.formats.excel import read_workbook
from tggan.model.reading.formats.header import Row, find_header
from tggan.model.reading.formats.json import is_json, read_json
from tggan.model.reading.formats.parquet import read_parquet
from tggan.model.reading.formats.raw_cells import RawCells
from tggan.model.reading.formats.unpacking import unpack
from tggan.model.reading.later_files import Precedent
from tggan.model.reading.prefetch import map_ahead
from tggan.model.reading.table import Table, text_rows
from tggan.model.reading.values.column_types import kind_of

_SAMPLE_CELLS = 200_000
_TOP_ROWS = 100


def open_table(
    path: Path,
    options: ReadOptions,
    scratch: Path,
    nodes: set[str] | None = None,
    like: Precedent | None = None,
) -> Table:
    """For a node table, `nodes` tells its rows from a header, since it may hold no numbers.

    With `like`, the columns take the names and the order that a dataset's first file gave them.
    """
    raw = _open_cells(path, options, scratch, nodes)
    batches: Iterator[pl.DataFrame] = filter(len, map_ahead(trimming.strip_cells, raw.batches))
    first = next(batches, None)
    if first is None:
        raise trimming.no_rows()
    names: Row | None = None if raw.names is None else [n.strip() or None for n in raw.names]
    comments: list[str] = []
    columns = first.columns[1:]
    if raw.names is None:
        top = first.head(_TOP_ROWS).drop("line")
        rows = [list(row) for row in top.iter_rows()]
        found = find_header(rows, options, raw.separator == " ", nodes or set())
        comments = [" ".join(filter(None, row)) for row in rows[: found.first]]
        if found.doubted:
            raw.notes.append(
                f"The {raw.row_noun} {first['line'][found.first - 1]} was passed over, since it "
                "may be a faulty row. If it names the columns, add header=true."
            )
        first, names = first.slice(found.first), found.names
        if names and trimming.has_row_names(first.head(1000).drop("line"), names):
            names = [None, *names[:-1]]
        span = trimming.span(first.head(1000).drop("line"), names, raw)
        columns, names = columns[span], names and names[span]
        batches = trimming.data_rows(chain([first], batches), columns, names, raw)
    else:
        batches = chain([first], batches)
    distinct = _distinct_names(names or [None] * len(columns))
    if raw.keyed:
        raw.unsettled += _unsettled_keys(raw.names or [], distinct, options)
    if like:
        places = enumerate(like.places(distinct, names is not None))
        moved = [pl.col(str(place)).alias(str(to)) for to, place in places]
        batches, distinct = (batch.select("line", *moved) for batch in batches), list(like.names)
    parts, lines, sample, step = _spill_to_disk(batches, scratch)
    if raw.overlong and (names is None or columns[0] != "0"):
        raw.unsettled.append("how many columns there are (mend the rows with too many cells)")
    return Table(
        distinct,
        names is not None,
        parts,
        lines.to_numpy(),
        sample,
        np.arange(0, len(lines), step),
        [kind_of(cells) for cells in sample],
        raw.row_noun,
        raw.separator,
        raw.timezone,
        comments,
        sorted(raw.overlong),
        raw.notes,
        raw.keyed,
        raw.unsettled,
    )


def _unsettled_keys(keys: list[str], names: list[str], options: ReadOptions) -> list[str]:
    """The first record decides the order of the keys, and so which of two gets a name."""
    unsettled = []
    plain = [re.sub(r"\s*\n\s*", " ", key.strip()) for key in keys]
    if any(key and key != name for key, name in zip(plain, names, strict=True)):
        unsettled.append("keys that differ only in their spaces (write each in one way)")
    roles = ("source", "target", "place", "time", "end_time", "person", "sample", "count")
    texts = (getattr(options, role) or "" for role in (*roles, "attributes"))
    given = {part.strip() for text in texts for part in text.split(",")}
    if any(part.isdecimal() for part in given - set(names)):
        unsettled.append("the order of the keys (give the columns by name, not by position)")
    return unsettled


def _open_cells(
    path: Path, options: ReadOptions, scratch: Path, nodes: set[str] | None
) -> RawCells:
    packed = path.stat().st_size
    path, kind = unpack(path, scratch, options.sheet)
    if kind == "parquet":
        return read_parquet(path, packed)
    if kind == "workbook":
        return read_workbook(path, options.sheet)
    text = scratch / "text"
    encoding, lines = decode(path, text, options.encoding)
    settled = bool(options.encoding) or is_settled(path, encoding)
    if path.parent == scratch:
        path.unlink()
    if is_json(text):
        raw = read_json(text, "nodes" if nodes else options.sheet)
    else:
        raw = read_delimited(text, options.separator, nodes)
    limits.check_cells(lines * raw.width)
    if not settled:
        raw.unsettled.append(f"the encoding (add encoding={encoding}, or save the file as UTF-8)")
    if not options.encoding and not encoding.lower().startswith("utf"):
        raw.notes.append(
            f"The text was read as {encoding}. If names look wrong, save the file as UTF-8 or add "
            "the encoding: encoding=cp1250 for Central Europe, encoding=cp1254 for Turkish, or "
            "encoding=cp1257 for the Baltic."
        )
    return raw


def _spill_to_disk(
    batches: Iterator[pl.DataFrame], scratch: Path
) -> tuple[list[Path], pl.Series, list[pl.Series], int]:
    """Write the rows to disk, and keep evenly spaced ones as the sample."""
    parts: list[Path] = []
    lines: list[pl.Series] = []
    sample: list[pl.DataFrame] = []
    height, size, step = 0, 0.0, 1
    for batch in filter(len, batches):
        cells = batch.drop("line")
        parts.append(scratch / f"part-{len(parts)}")
        cells.write_parquet(parts[-1], compression="lz4", statistics=False)
        lines.append(batch["line"])
        sample.append(text_rows(cells.gather_every(step, -height % step)))
        height += batch.height
        size += cells.estimated_size()
        limits.check_rows(height)
        limits.check_unpacked(int(size), int(size))
        while height // step > max(2 * _SAMPLE_CELLS // max(cells.width, 10), 1):
            sample, step = [pl.concat(sample).gather_every(2)], step * 2
    if not parts:
        raise trimming.no_rows()
    return parts, pl.concat(lines), pl.concat(sample).rechunk().get_columns(), step


def _distinct_names(names: Row) -> list[str]:
    distinct: dict[str, None] = {}
    for place, given in enumerate(names):
        name = re.sub(r"\s*\n\s*", " ", given or f"column_{place}")
        while name in distinct:
            name = f"{name}_{place}"
        distinct[name] = None
    return list(distinct)
