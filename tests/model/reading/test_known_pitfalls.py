"""Faults that users of other tools have reported."""

import pytest

from tggan.model.time.windows import cut


def test_stops_that_look_like_one_number_stay_apart(upload):
    read = upload(
        "from,to,time\n007,7,1\n7,7.0,2\n7.0,9007199254740993,3\n7,,4\n9007199254740993,007,5\n"
    )
    assert read.summary.nodes == 4
    assert [edge[:2] for edge in read.edges] == [
        ("007", "7"),
        ("7", "7.0"),
        ("7.0", "9007199254740993"),
        ("9007199254740993", "007"),
    ]
    assert read.summary.skipped_rows == 1
    assert [(row.line, row.reason) for row in read.summary.skipped] == [
        (5, 'Column "to" is empty.')
    ]


@pytest.mark.parametrize(
    "instant",
    [
        "2024-05-06T08:00:00Z",
        "2024-05-06T10:00:00+02:00",
        "1714982400",
        "1714982400000",
        "1714982400000000",
        "1714982400000000000",
    ],
)
def test_one_instant_is_reported_alike_in_every_spelling(upload, instant):
    file = f"from,to,time\nA,B,{instant}\n"
    assert upload(file).summary.first_time == "2024-05-06T08:00:00Z"
    assert upload(file, timezone="Asia/Tokyo").summary.first_time == "2024-05-06T17:00:00+09:00"


def test_a_column_that_mixes_units_is_refused_with_lines(refusal):
    error = refusal("from,to,time\nA,B,1714982400\nB,C,1714982500000\nC,A,1714982600\n")
    assert error.lines == [3]
    assert '"1714982500000" on line 3' in str(error)


def test_tied_trips_are_all_kept_in_the_order_of_the_file(upload):
    rows = ["ann,A,B", "bob,A,B", "cy,A,B", "cy,B,C"]
    read = upload("rider,from,to,time\n" + "".join(f"{r},2024-05-06 08:00:00\n" for r in rows))
    assert (read.summary.edges, read.summary.people, read.summary.duplicates) == (4, 3, 0)
    assert cut(read.dataset).rows.tolist() == [0, 1, 2, 3]


def test_each_extra_column_is_said_to_be_modelled_or_not(upload):
    rows = [f"A,B,{i},{('bus', 'tram')[i % 2]},secret {i % 2}\n" for i in range(6)]
    read = upload("from,to,time,mode,notes\n" + "".join(rows))
    mode, notes = read.summary.columns[3:]
    assert (mode.modelled, notes.modelled) == (True, False)
    assert notes.detail == "Ignored: it is free text."
    assert read.output.columns == ["from", "to", "time", "mode"]
    assert "secret" not in read.dataset.rows.write_csv() + repr(read.summary)


def test_hours_past_24_belong_to_the_next_day(upload):
    file = "service_date,departure_time,from,to\n2024-05-06,23:50:00,A,B\n2024-05-06,25:10:00,B,C\n"
    read = upload(file)
    assert read.shown("departure_time") == ["2024-05-06T23:50:00", "2024-05-07T01:10:00"]
    assert read.output.row(1)[:2] == ("2024-05-07", "01:10:00")
    assert upload(file, time="departure_time").edges == read.edges
    assert upload(file, day_starts="04:00").output.write_csv() == file


def test_names_that_a_spreadsheet_would_run_are_read_as_they_are(upload):
    assert upload("from,to,time\n=1+1,-12,1\n").edges == [("=1+1", "-12", 1)]
