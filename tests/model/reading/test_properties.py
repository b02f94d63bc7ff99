"""Random edge lists in random dialects."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import datetime, timedelta

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tggan.model.errors import InputError

EPOCH = datetime(1970, 1, 1)
LATE_IN_A_MONTH = datetime(2021, 3, 25, 14, 30, 15)  # settles day against month

names = st.one_of(
    st.text("abcXYZ019 ,;|\"'.-=#éłж東", min_size=1, max_size=8).map(lambda text: f"n{text}m"),
    st.sampled_from(["007", "7", "7.0", "9007199254740993", "-12", "1e3"]),
)
moments = st.datetimes(datetime(2019, 1, 1), datetime(2024, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0)
)
edge_lists = st.lists(st.tuples(names, names, moments), min_size=1, max_size=12).map(
    lambda edges: [("first", "second", LATE_IN_A_MONTH), *edges]
)
spellings = st.sampled_from(
    [
        *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S", "%d.%m.%Y %H:%M:%S"),
        *("%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S", "%B %d, %Y %H:%M:%S", "%Y%m%dT%H%M%S"),
        *(1, 1000, 10**9),
    ]
)
headers = st.sampled_from(
    [("source", "target", "time"), ("From", "To", "Started At"), ("ORIGIN", "DEST", "TIMESTAMP")]
)


def seconds(moment):
    return (moment - EPOCH) // timedelta(seconds=1)


def spelled(edges, spelling):
    def spell(moment):
        return (
            moment.strftime(spelling) if isinstance(spelling, str) else seconds(moment) * spelling
        )

    return [(source, target, spell(moment)) for source, target, moment in edges]


@st.composite
def text_files(draw, rows):
    order = draw(st.permutations(range(3)))
    header = draw(st.one_of(st.none(), headers))
    if header:
        rows = [[row[place] for place in order] for row in (header, *rows)]
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    file = io.StringIO()
    file.write(draw(st.sampled_from(["", "# exported, with care" + end, "Trips" + end + end])))
    writer = csv.writer(
        file,
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])),
        lineterminator=end * draw(st.integers(1, 2)),
    )
    writer.writerows(rows)
    data = file.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return draw(st.sampled_from([bytes, gzip.compress]))(data)


@st.composite
def typed_files(draw, rows):
    frame = pl.DataFrame(rows, list(draw(headers)), orient="row")
    file = io.BytesIO()
    draw(st.sampled_from([frame.write_parquet, frame.write_json, frame.write_ndjson]))(file)
    return file.getvalue()


@settings(max_examples=150)
@given(edge_lists, spellings, st.sampled_from([text_files, text_files, typed_files]), st.data())
def test_an_edge_list_in_any_dialect_reads_back_equal(upload, edges, spelling, files, data):
    rows = spelled(edges, spelling)
    read = upload(data.draw(files(rows)))
    assert read.edges == [(source, target, seconds(moment)) for source, target, moment in edges]
    by_role = {role: name for name, role in read.roles.items()}
    assert read.output.select(by_role[role] for role in ("source", "target", "time")).rows() == rows


CSV = (
    b"card,from,to,start,end,fare\n"
    b'a,1,2,2024-05-06 08:00:00,2024-05-06 08:10:00,"1.5"\n'
    b"b,2,1,2024-05-16 09:00:00,2024-05-16 09:10:00,2\n"
)
JSON = json.dumps({"edges": [{"from": "a", "to": 2, "time": 1714982400}] * 2}).encode()
SPACED = b"% sym\n1 2 1 1082008561\n3 4 1 1082123439\n"
pieces = st.sampled_from(
    [bytes([byte]) for byte in b'\n\r\0\xff ,;"#:-.e09{}[]Z'] + [b"9" * 20, b""]
)


@settings(max_examples=200)
@given(
    st.sampled_from([CSV, JSON, JSON[10:-1], SPACED]),
    st.lists(st.tuples(st.integers(0, 140), st.integers(0, 9), pieces), min_size=1, max_size=4),
)
def test_a_damaged_file_is_read_or_refused_but_never_a_crash(upload, file, damages):
    for place, length, piece in damages:
        place %= len(file) + 1
        file = file[:place] + piece + file[place + length :]
    with suppress(InputError):
        read = upload(file)
        assert read.output.height == read.summary.edges > 0
