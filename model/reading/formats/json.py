"""Read JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError, which_sheet_error
from tggan.model.reading.formats.raw_cells import BATCH_CELLS, RawCells, numbered
from tggan.model.reading.formats.unpacking import BLOCK

_START = re.compile(r'\s*(?:(?://|```).*\n\s*)*(?:\{\s*["}]|\[\s*[\[\]{]|\[.*\]\s*\n\s*\[)')
# GeoJSON's features, one on each line or in a bare array.
_FEATURE = re.compile(r'[\s\[]*\{[^{}]*"type"\s*:\s*"Feature"')
_EDGE_KEYS = ("edges", "links", "trips", "data", "rows", "records")
# MongoDB's extended JSON, such as {"$date": "2024-05-06T08:15:00Z"}.
_TYPED = r'^\{\s*"\$(?:date|oid|number\w+)"\s*:\s*"?(.*?)"?\s*\}$'
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def is_json(path: Path) -> bool:
    return bool(_START.match(_head(path)))


def read_json(path: Path, member: str | None) -> RawCells:
    """An array of records and JSON Lines are streamed. Other shapes are read whole."""
    _check_nesting(path)
    head = _head(path).lstrip()
    if re.match(r"\[\s*\{", head):
        return _stream(path, "array")
    first, _, rest = head.partition("\n")
    one_record = "[" not in first and first.count("{") == 1
    if first[0] == "{" and first.rstrip().endswith("}") and (rest.strip() or one_record):
        return _stream(path, "newline_delimited")
    limits.check(
        path.stat().st_size,
        limits.JSON_DOCUMENT,
        "JSON that is not a plain list of records has more than {} bytes",
        "Write it as JSON Lines, or as one array of objects.",
    )
    try:
        text = path.read_text("utf-8")
        if re.match(r"\[[^\[\]]*\]\s*\[", head):
            text = "[" + re.sub(r"\]\s*\n\s*\[", "],\n[", text) + "]"
        document = json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise ReadError(
            f"The JSON is not valid at line {error.lineno:,}, column {error.colno:,}: "
            f"{error.msg}. JSON allows no comments, code fences or commas after a last item.",
            lines=[error.lineno],
        ) from error
    return _from_document(document, member)


def _head(path: Path) -> str:
    with path.open(encoding="utf-8") as file:
        return file.read(limits.LINE)


def _check_nesting(path: Path) -> None:
    depth = quotes = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            while block.endswith(b"\\") and len(block) < 2 * BLOCK and (more := file.read(999)):
                block += more
            bare = block.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
            marks = np.frombuffer(b" " + bare, np.uint8)
            opened = quotes + np.cumsum(marks == ord('"'))
            depths = depth + np.cumsum(_STEPS[marks] * (opened % 2 == 0))
            limits.check(
                int(depths.max()),
                limits.JSON_DEPTH,
                "The JSON is nested more than {} levels deep",
                "Write a flat record for each edge.",
            )
            depth, quotes = int(depths[-1]), int(opened[-1])


def _stream(path: Path, shape: str) -> RawCells:
    import duckdb  # slow to import, and most uploads are not JSON

    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "threads": 1, "temp_directory": ""}
    )
    objects = "read_json_objects($path, format = $shape, compression = 'uncompressed')"
    given = {"path": str(path), "shape": shape}
    features = bool(_FEATURE.match(_head(path)))
    within = "json->'properties'" if features else "json"
    keys = f"SELECT unnest(json_keys({within})) AS key FROM {objects}"
    try:  # the first keys in their order, then any that only later records have
        first, every = (
            [key for (key,) in connection.execute(query, given).fetchall()]
            for query in (
                f"{keys} LIMIT 10000",
                f"SELECT DISTINCT key FROM ({keys}) LIMIT {limits.COLUMNS + 1}",
            )
        )
    except duckdb.Error as error:
        raise _malformed(error) from error
    names = list(dict.fromkeys([*first, *sorted(every)]))
    limits.check_columns(len(names))
    pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
    if features:
        names, pointers = (
            [*names, "geometry"],
            [*(f"/properties{p}" for p in pointers), "/geometry"],
        )

    def batches() -> Iterator[pl.DataFrame]:
        line = 1
        query = f"SELECT json_extract_string(json, $pointers) FROM {objects}"
        with connection:
            result = connection.sql(query, params=given | {"pointers": pointers})
            for batch in result.to_arrow_reader(BATCH_CELLS // max(len(names), 16)):
                lists = pl.DataFrame(batch).to_series()
                cells = {str(i): lists.list.get(i, null_on_oob=True) for i in range(len(names))}
                yield numbered(_unwrapped(cells), line)
                line += len(lists)

    return RawCells(batches() if names else iter(()), names, "record", keyed=True)


def _unwrapped(columns: dict[str, pl.Series]) -> pl.DataFrame:
    """A date may wrap a number in its turn."""
    typed = [key for key, cells in columns.items() if cells.str.contains('"$', literal=True).any()]
    bare = pl.col(typed).str.replace(_TYPED, "$1").str.replace(_TYPED, "$1")
    return pl.DataFrame(columns).with_columns(bare)


def _malformed(error: Exception) -> ReadError:
    place = re.search(r"in (line|record/value) (\d+): (.*?)\.", str(error))
    where = f" near {place[1].split('/')[0]} {int(place[2]) - 1}: {place[3]}" if place else ""
    return ReadError(
        f"The JSON is cut short or not valid{where}. JSON allows no comments, and no commas "
        "after a last item."
    )


def _from_document(document: Any, member: str | None) -> RawCells:
    """From a list of records or of rows, an object that holds one, or an object of columns."""
    names = None
    if isinstance(document, dict) and isinstance(inner := document.get("data"), dict):
        document = inner if any(map(_is_table, inner.values())) else document  # as in MDS 1
    if isinstance(document, dict) and document.get("type") == "FeatureCollection":
        document = _feature_records(document.get("features"))
    if isinstance(document, dict):
        lists = [key for key, value in document.items() if _is_table(value)]
        chosen = [key for key in (member, *_EDGE_KEYS) if key in lists][:1] or lists
        if len(chosen) > 1:
            raise which_sheet_error("The JSON holds several lists", lists)
        if chosen:
            columns, document = document.get("columns"), document[chosen[0]]
            names = [str(name) for name in columns] if isinstance(columns, list) else None
        else:
            names, document = list(document), _transposed(list(document.values()))
    if not _is_table(document):
        raise ReadError("The JSON holds no rows. Write one object for each edge, in an array.")
    keyed = isinstance(document[0], dict)
    if keyed:
        names = list(dict.fromkeys(key for record in document for key in record))
    width = len(names) if names else max(map(len, document))
    limits.check_columns(width)
    limits.check(width * len(document), limits.SHEET_CELLS, "The JSON has over {} cells", "")
    places: list[Any] = list(names or ()) if keyed else list(range(width))
    records = [row if isinstance(row, dict) else dict(enumerate(row)) for row in document]
    cells = {
        str(i): pl.Series([_text(record.get(place)) for record in records], dtype=pl.String)
        for i, place in enumerate(places)
    }
    batches = [numbered(_unwrapped(cells), 1)] if cells else []
    return RawCells(iter(batches), names, "record", keyed=keyed)


def _feature_records(features: Any) -> list[dict[str, Any]]:
    """GeoJSON's properties, and the geometry as one more."""
    return [
        (own if isinstance(own := each.get("properties"), dict) else {})
        | {"geometry": each.get("geometry")}
        for each in (features if isinstance(features, list) else ())
        if isinstance(each, dict)
    ]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and {type(row) for row in value} in ({dict}, {list})


def _transposed(columns: list[Any]) -> list[list[Any]]:
    lists = [list(each.values()) if isinstance(each, dict) else each for each in columns]
    if not all(isinstance(each, list) and len(each) == len(lists[0]) for each in lists):
        return []
    return [list(row) for row in zip(*lists, strict=True)]


def _text(value: Any) -> str | None:
    text = value if value is None or isinstance(value, str) else json.dumps(value)
    return text and text.encode(errors="replace").decode()  # JSON allows lone surrogates
