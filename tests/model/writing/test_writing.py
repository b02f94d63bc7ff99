import csv
import io
import json
from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.core.layout import Column, Layout, TimeForm
from tggan.model.core.schema import Attribute, Nodes, Schema, Volumes
from tggan.model.core.timeline import Timeline
from tggan.model.generation.rows import to_rows
from tggan.model.options.reading import ReadOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read
from tggan.model.writing import MEDIA_TYPES, Joiner, encode, encode_table

STOPS = ["=1+1", "-12", "007", 'Dworzec "Główny",\nperon 2']
COLUMNS = (
    Column("from", "source", "source"),
    Column("to", "target", "target"),
    Column("@when", "time", "time", TimeForm("text", "%d.%m.%Y %H:%M", decimals=0)),
    Column("notes", "ignored", "column_3"),
    Column("key", "attribute", "column_4"),
)
SCHEMA = Schema(
    Layout(COLUMNS, "calendar"),
    Timeline(True, 0.0, 60.0, 1440, 1440),
    Nodes(STOPS, {"lat": [1.5, 2.5, None, 4.5], "id": ["a", "b", "c", None]}),
    Volumes([0], [[0]], [1], [1.0]),
    (Attribute("column_4", ["bus", "tram", None]),),
)
ROWS = pl.DataFrame(
    {
        "source": pl.Series([STOPS[0], STOPS[0], STOPS[1], STOPS[3]], dtype=pl.Enum(STOPS)),
        "target": pl.Series([STOPS[1], STOPS[1], STOPS[2], STOPS[3]], dtype=pl.Enum(STOPS)),
        "time": [0.0, 0.0, 60.0, 86_400.0],
        "column_4": pl.Series(["bus", "bus", None, "tram"], dtype=pl.Enum(["bus", "tram"])),
        "sample": [0, 0, 1, 2],
    }
)
CHUNKS = [ROWS[:0], ROWS[:2], ROWS[:0], ROWS[2:]]
EXPECTED = [
    {"from": STOPS[0], "to": STOPS[1], "@when": "01.01.1970 00:00", "key": "bus"},
    {"from": STOPS[0], "to": STOPS[1], "@when": "01.01.1970 00:00", "key": "bus"},
    {"from": STOPS[1], "to": STOPS[2], "@when": "01.01.1970 00:01", "key": None},
    {"from": STOPS[3], "to": STOPS[3], "@when": "02.01.1970 00:00", "key": "tram"},
]
READERS = {
    "json": json.loads,
    "ndjson": lambda file: [json.loads(line) for line in file.splitlines()],
    "parquet": lambda file: pl.read_parquet(file).to_dicts(),
}


def written(format, chunks=CHUNKS, schema=SCHEMA):
    joiner = Joiner(schema, format)
    return b"".join(joiner.add(encode(rows, schema, format)) for rows in chunks) + joiner.finish()


def cells(file):
    return list(csv.reader(io.StringIO(file.decode(), newline="")))


@pytest.mark.parametrize("format", READERS)
def test_json_and_parquet_are_exact(format):
    typed = pl.DataFrame(EXPECTED).with_columns(pl.col("@when").str.to_datetime("%d.%m.%Y %H:%M"))
    assert READERS[format](written(format)) == (
        typed.to_dicts() if format == "parquet" else EXPECTED
    )
    assert READERS[format](encode_table(pl.DataFrame(EXPECTED), format)) == EXPECTED


def test_csv_has_one_header_and_no_formula():
    assert cells(written("csv")) == [
        ["from", "to", "'@when", "key"],
        ["'=1+1", "-12", "01.01.1970 00:00", "bus"],
        ["'=1+1", "-12", "01.01.1970 00:00", "bus"],
        ["-12", "007", "01.01.1970 00:01", ""],
        [STOPS[3], STOPS[3], "02.01.1970 00:00", "tram"],
    ]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, "enum"])
def test_formulas_gain_an_apostrophe_and_other_text_stays(dtype):
    formulas = ["=A1", "+A1", "-2+3", "@SUM(1)", "\t1", "\r=1", " =1", "=\n1", "\uff1dA1", "-1\n=2"]
    others = ["-12", "+3.5", "-1e-7", "-0,5", "-", "a=b", "'=1", "007"]
    dtype = pl.Enum(formulas + others) if dtype == "enum" else dtype
    table = pl.DataFrame({"text": pl.Series([*formulas, *others, None], dtype=dtype), "n": -1})
    lines = cells(encode_table(table, "csv"))[1:]
    assert [text for text, _ in lines] == ["'" + text for text in formulas] + others + [""]


@pytest.mark.parametrize("formula", ["=A1", "@A1", "-A1", "+A1", "\t1", " =1", "\uff1dA1"])
def test_one_formula_among_dates_is_found(formula):
    table = pl.DataFrame({"text": ["2024-05-06", formula, "9:15", None], "n": 1})
    assert cells(encode_table(table, "csv"))[2] == ["'" + formula, "1"]


@given(st.lists(st.text(min_size=1), min_size=1, unique=True))
def test_any_node_name_survives_json(names):
    nodes = pl.Series(names, dtype=pl.Enum(names))
    rows = ROWS[[0] * len(names)].with_columns(source=nodes, target=nodes)
    edges = json.loads(written("json", [rows, rows], replace(SCHEMA, nodes=Nodes(names))))
    assert [edge["from"] for edge in edges] == names * 2
    graph, *_ = json.loads(written("graphs_json", [rows], replace(SCHEMA, nodes=Nodes(names))))
    assert [node["id"] for node in graph["nodes"]] == names


@pytest.mark.parametrize("directed", [True, False])
def test_each_sample_is_a_multigraph_with_the_node_tables_attributes(directed):
    schema = replace(SCHEMA, layout=replace(SCHEMA.layout, directed=directed))
    documents = READERS["ndjson"](written("graphs", schema=schema))
    first, second, third = map(partial(nx.node_link_graph, edges="edges"), documents)

    assert type(first) is (nx.MultiDiGraph if directed else nx.MultiGraph)
    assert [graph.graph["sample"] for graph in (first, second, third)] == [0, 1, 2]
    assert list(first.edges(data=True)) == 2 * [
        ("=1+1", "-12", {"@when": "01.01.1970 00:00", "key_": "bus"})
    ]
    assert dict(second.nodes(data=True)) == {
        "-12": {"lat": 2.5, "id_": "b"},
        "007": {"lat": None, "id_": "c"},
    }
    assert list(third.nodes) == [STOPS[3]]
    assert json.loads(written("graphs_json", schema=schema)) == documents


@pytest.mark.parametrize("chunks", [[], [ROWS[:0]]])
def test_an_empty_result_is_a_valid_file(chunks):
    assert written("csv", chunks) == b"from,to,'@when,key\n"
    assert json.loads(written("json", chunks)) == json.loads(written("graphs_json", chunks)) == []
    assert written("ndjson", chunks) == written("graphs", chunks) == b""
    empty = pl.read_parquet(written("parquet", chunks))
    assert (empty.height, empty.schema) == (0, pl.read_parquet(written("parquet")).schema)


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_the_same_chunks_give_the_same_bytes(format):
    many = [pl.concat(ROWS.with_columns(pl.col("sample") + 3 * copy) for copy in range(300))]
    assert written(format, many) == written(format, many)


@pytest.mark.parametrize(
    ("header", "line", "options"),
    [
        ("sender,receiver,time", "u{n},u{m},2024-05-06 08:{i:02}", {"person": "sender"}),
        ("card,stop,time", "c{n},s{i},2024-05-06 08:{i:02}", {"place": "stop"}),
        ("sample,rider,from,to,time", "{n},r{n},a{n},b{m},0.{i:02}", {}),
        ("from,to,date,time,duration", "a{n},b{m},2024-05-06,08:{i:02},30", {}),
        ("from,to,time,fare", "a{n},b{m},17149{i:02}000,{m}.5", {"attributes": "fare"}),
    ],
)
def test_every_shape_of_upload_is_written_in_every_format(tmp_path, header, line, options):
    lines = [line.format(i=i, n=i % 3, m=i % 4) for i in range(24)]
    (tmp_path / "edges.csv").write_text("\n".join([header, *lines]))
    schema, samples = prepare(read(tmp_path / "edges.csv", ReadOptions(**options))[0])
    rows = to_rows(schema, samples, np.random.default_rng(0))

    table = pl.read_parquet(written("parquet", [rows], schema))
    assert table.height == rows.height > 20
    assert cells(written("csv", [rows], schema))[0] == table.columns
    spelled = table.with_columns(
        pl.col(pl.Datetime).dt.to_string("%F %R"),
        pl.col(pl.Date).cast(str),
        pl.col(pl.Time).dt.to_string("%R"),
    )
    assert json.loads(written("json", [rows], schema)) == spelled.to_dicts()
    assert pl.read_parquet(written("parquet", [], schema)).schema == table.schema
    graphs = map(
        partial(nx.node_link_graph, edges="edges"),
        json.loads(written("graphs_json", [rows], schema)),
    )
    assert [graph.number_of_edges() for graph in graphs] == samples.lengths.tolist()


def test_months_are_unix_times_in_the_numeric_format(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,month\na,b,1970-02\nb,c,1971-01\n")
    schema, samples = prepare(read(tmp_path / "edges.csv")[0])
    rows = to_rows(schema, samples, np.random.default_rng(0))
    times = pl.read_parquet(written("numeric", [rows], schema))["time"]
    assert times.to_list() == [31 * 86_400, 365 * 86_400]
