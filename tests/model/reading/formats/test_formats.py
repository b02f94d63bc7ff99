import io
import json
from datetime import date, datetime, time, timedelta

import polars as pl
import pytest
import xlsxwriter

RECORDS = [
    {"source": "007", "target": 90071992547409931, "time": 1.5},
    {"time": 2, "target": "Główny", "source": 7, 'x"); --/~': {"deep": [1]}},
]
EDGES = [("007", "90071992547409931", 1.5), ("7", "Główny", 2)]
ROWS = [[record[key] for key in ("source", "target", "time")] for record in RECORDS]
NAMES = ["source", "target", "time"]

DOCUMENTS = {
    "records": json.dumps(RECORDS, indent=2),
    "lines": "\n\n".join(map(json.dumps, RECORDS)),
    "wrapped": json.dumps({"count": 2, "result": RECORDS}),
    "node-link": json.dumps({"nodes": [{"id": 7}], "links": RECORDS}, indent=1),
    "rows": json.dumps(ROWS),
    "rows under a header": json.dumps([NAMES, *ROWS]),
    "lines of rows": "\n".join(map(json.dumps, ROWS)),
    "split": json.dumps({"columns": NAMES, "index": [0, 1], "data": ROWS}),
    "columns": json.dumps(dict(zip(NAMES, zip(*ROWS, strict=True), strict=True))),
}


@pytest.mark.parametrize("shape", DOCUMENTS)
def test_json_of_any_usual_shape_is_read_exactly(upload, shape):
    assert upload(DOCUMENTS[shape]).edges == EDGES


def test_a_key_that_only_late_records_have_is_not_passed_over(upload):
    lines = [json.dumps(RECORDS[0])] * 30_000 + [json.dumps(RECORDS[0] | {"card_id": "x"})]
    read = upload("\n".join(lines), person="none")
    assert "card_id" in read.roles


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS)[:-9],
        '{"edges": [{"a": 1},]}',
        "[]",
        "{}",
        "[{}]",
        '[{"a": 1}, 3]',
        "[[]]",
    ],
)
def test_broken_json_is_refused(refusal, text):
    assert any(word in str(refusal(text)) for word in ("JSON", "no rows", "three"))


def parquet(**columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


def test_parquet_keeps_its_zone_and_its_whole_numbers(upload):
    times = pl.Series([datetime(2024, 3, 30, 8), datetime(2024, 3, 31, 8), datetime(2024, 4, 1)])
    read = upload(
        parquet(
            source=[1.0, 2.0, None],
            target=[9007199254740993, 1, 2],
            time=times.dt.replace_time_zone("Europe/Paris"),
            duration_s=[timedelta(minutes=5)] * 3,
            path=[[1], [2], []],
            blob=[b"\xff", b"a", b"b"],
        )
    )
    assert [edge[:2] for edge in read.edges] == [("1", "9007199254740993"), ("2", "1")]
    assert read.output["time"].to_list() == [
        "2024-03-30 08:00:00+01:00",
        "2024-03-31 08:00:00+02:00",
    ]
    assert (read.summary.timezone, read.summary.skipped[0].line) == ("Europe/Paris", 3)


def test_parquet_with_damaged_text_is_refused(refusal):
    file = io.BytesIO()
    frame = pl.DataFrame({"source": ["Main"], "target": ["Park"], "time": [1]})
    frame.write_parquet(file, compression="uncompressed")
    assert "damaged" in str(refusal(file.getvalue().replace(b"Main", b"Ma\xffn")))


def workbook(corner=(0, 0), **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        styles = {datetime: "dd/mm/yy hh:mm", date: "d mmm yyyy", time: "h:mm", timedelta: "[h]:mm"}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for down, row in enumerate(rows, corner[0]):
                for across, cell in enumerate(row, corner[1]):
                    style = book.add_format({"num_format": styles.get(type(cell), "General")})
                    sheet.write(down, across, cell, style)
    return file.getvalue()


TRIPS = [
    ["From", "To", "Start"],
    ["007", 12, datetime(2024, 5, 6, 8, 59, 59)],
    [12, None, datetime(2024, 5, 6, 9)],
    [123456789012345, 12, datetime(2024, 5, 7)],
]


def test_a_workbook_is_read_from_wherever_its_table_is(upload):
    read = upload(workbook((2, 1), About=[["Trips of May"]], May=TRIPS))
    assert read.output.rows() == [
        ("007", "12", "2024-05-06 08:59:59"),
        ("123456789012345", "12", "2024-05-07 00:00:00"),
    ]
    assert read.summary.skipped[0].line == 5


def test_a_workbook_may_hold_dates_and_clock_times_apart(upload):
    rows = [["From", "To", "Date", "Time"]] + [
        ["A", "B", date(2024, 5, 6), clock]
        for clock in (time(8, 15), time(0), timedelta(hours=25, minutes=10))
    ]
    assert upload(workbook(May=rows)).shown("Time") == [
        "2024-05-06T08:15:00",
        "2024-05-06T00:00:00",
        "2024-05-07T01:10:00",
    ]


def test_a_workbook_of_several_tables_asks_which(upload, refusal):
    file = workbook(April=TRIPS[:2], May=TRIPS)
    assert refusal(file).proposals == [{"sheet": "May"}, {"sheet": "April"}]
    assert upload(file, sheet="april").summary.edges == 1
    assert refusal(file, sheet="June").field == "sheet"


def test_a_sheet_with_a_far_corner_is_refused_before_it_is_loaded(refusal):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "from")
        sheet.write(1_000_000, 400, "x")
    assert "20,000,000 cells" in str(refusal(file.getvalue()))
