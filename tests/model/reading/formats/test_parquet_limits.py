import gzip
import io
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.errors import InputError, TooLargeError
from tggan.model.reading import limits, read_nodes
from tggan.model.reading.formats import parquet_batches
from tggan.model.reading.formats.parquet import read_parquet

ROWS, LONG, ALLOWANCE = 4000, "x" * 2000, 2**20
DELTA = {"use_dictionary": False, "column_encoding": {"notes": "DELTA_BYTE_ARRAY"}}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", ALLOWANCE)
    monkeypatch.setattr(parquet_batches, "BATCH_BYTES", ALLOWANCE // 4)
    monkeypatch.setattr(parquet_batches, "UNMEASURED_BYTES", ALLOWANCE // 4)


def trips(notes, compression="zstd", **options):
    ends = {"source": "A", "target": "B", "time": 1}
    table = pa.table({name: pa.repeat(each, len(notes)) for name, each in ends.items()})
    file = io.BytesIO()
    pq.write_table(table.append_column("notes", notes), file, compression=compression, **options)
    return file.getvalue()


def repeated(value, kind=None):
    return pa.repeat(pa.scalar(value, kind), ROWS)


BOMBS = {
    "dictionary": lambda: trips(repeated(LONG)),
    "view": lambda: trips(repeated(LONG).cast(pa.string_view())),
    "bytes": lambda: trips(repeated(LONG.encode())),
    "fixed length": lambda: trips(repeated(LONG.encode(), pa.binary(len(LONG)))),
    "shared prefix": lambda: trips(repeated(LONG), **DELTA),
    "compressed page": lambda: trips(repeated(LONG), use_dictionary=False, data_page_size=2**30),
    "runs of numbers": lambda: trips(pa.repeat(7, 500_000)),
    "field's name": lambda: trips(repeated({LONG: 1.5}), store_schema=False),
    "in gzip": lambda: gzip.compress(trips(repeated(LONG * 2), compression="none")),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_file_that_unpacks_past_the_limit_is_refused(refusal, kind, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION", 200)
    error = refusal(BOMBS[kind]())
    assert isinstance(error, TooLargeError)
    assert "unpacks to more than" in str(error)


def test_a_node_table_has_the_same_limit(upload, save):
    dataset = upload("source,target,time\nA,B,1\nB,A,2\n").dataset
    with pytest.raises(TooLargeError, match="unpacks to more than"):
        read_nodes(save(BOMBS["dictionary"]()), dataset, False)


@pytest.mark.parametrize("kind", ["dictionary", "view", "fixed length", "shared prefix"])
def test_long_cells_within_the_limit_come_whole_in_small_batches(save, kind):
    batches = list(read_parquet(save(BOMBS[kind]()), packed=10**6).batches)
    assert max(map(len, batches)) * len(LONG) < ALLOWANCE / 2
    assert np.concatenate([each["line"] for each in batches]).tolist() == [*range(1, ROWS + 1)]
    assert all((each["3"] == LONG).all() for each in batches)


def test_text_that_cannot_grow_is_not_read_a_few_rows_at_a_time(save, monkeypatch):
    """DuckDB writes version 2 like this, in pages of megabytes."""
    sizes, measured = [], parquet_batches._measured

    def counted(read, packed):
        return measured((sizes.append(len(each)) or each for each in read), packed)

    monkeypatch.setattr(parquet_batches, "_measured", counted)
    notes = pa.array([f"{row:050}" for row in range(ROWS)])
    encoding = {"notes": "DELTA_LENGTH_BYTE_ARRAY"}
    content = trips(notes, use_dictionary=False, column_encoding=encoding)
    (batch,) = read_parquet(save(content), len(content)).batches
    assert (sizes, batch["3"].to_list()) == ([ROWS], notes.to_pylist())


@pytest.mark.parametrize("value", [[LONG], {"text": LONG}, {"path": [1.0] * 100}])
def test_nested_columns_are_never_unpacked(upload, value):
    content = bytearray(trips(repeated(value)))
    nested = pq.read_metadata(io.BytesIO(content)).row_group(0).column(3)
    start, size = nested.dictionary_page_offset, nested.total_compressed_size
    content[start : start + size] = b"\xff" * size
    assert len(upload(bytes(content)).edges) == ROWS


@pytest.mark.parametrize(
    ("cell", "kind", "text"),
    [
        (Decimal("1.50"), pa.decimal256(50, 2), "1.50"),
        (b"\xff" * 16, pa.uuid(), "ff" * 16),
        ("{}", pa.json_(), None),
    ],
)
def test_a_column_of_a_rare_type_is_read(save, cell, kind, text):
    content = trips(pa.array([cell], kind), store_schema=False)
    assert next(read_parquet(save(content), len(content)).batches)["3"].to_list() == [text]


@given(st.integers(4, 400), st.integers(0, 255))
def test_a_damaged_page_is_read_or_refused(save, place, byte):
    content = bytearray(trips(pa.array(["a", None, "b"]), compression="none"))
    content[place] = byte
    try:
        assert sum(map(len, read_parquet(save(bytes(content)), 1000).batches)) <= 3
    except InputError as error:
        assert "damaged" in str(error) or isinstance(error, TooLargeError)  # noqa: PT017
