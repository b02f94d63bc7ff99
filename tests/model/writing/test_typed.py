"""Times in Parquet."""

from datetime import date, datetime, time

import polars as pl
import pytest

from tggan.model.reading import read
from tggan.model.writing.typed import typed


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("time", "13.05.2024 8:15", [datetime(2024, 5, 13, 8, 15)]),
        ("time", "2024-05-13 08:15:01.25", [datetime(2024, 5, 13, 8, 15, 1, 250_000)]),
        ("date", "13 May 2024", [date(2024, 5, 13)]),
        ("date,time", "05/13/2024,08:15 PM", [date(2024, 5, 13), time(20, 15)]),
        ("date,hour", "2024-05-13,7", [date(2024, 5, 13), 7]),
        ("date,time", "2024-05-13,25:10", [date(2024, 5, 14), "01:10"]),
        ("time", "1715588100", [1715588100]),
        ("month", "2024-05", ["2024-05"]),
    ],
)
def test_times_have_the_type_of_what_they_spell(tmp_path, header, cells, expected):
    (tmp_path / "edges").write_text(f"from,to,{header}\na,b,{cells}\n")
    dataset, _ = read(tmp_path / "edges")
    assert list(typed(dataset.rows, dataset.layout).row(0)[2:]) == expected


@pytest.mark.parametrize("offset", ["+00:00", "-03:00", "+05:30"])
def test_an_offset_keeps_both_the_instant_and_the_clock(tmp_path, offset):
    (tmp_path / "edges").write_text(f"from,to,time\na,b,2024-05-13T08:15:00{offset}\n")
    dataset, _ = read(tmp_path / "edges")
    typed(dataset.rows, dataset.layout).write_parquet(tmp_path / "out")
    assert (
        pl.read_parquet(tmp_path / "out")["time"][0].isoformat() == f"2024-05-13T08:15:00{offset}"
    )
