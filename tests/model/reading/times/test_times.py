import pytest


def trips(*times, header="time"):
    return f"from;to;{header}\n" + "".join(f"A;B;{time}\n" for time in times)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2024-01-31T17:05:09", "2024-01-31T17:05:09"),
        ("2024-01-31 17:05:09.250", "2024-01-31T17:05:09.25"),
        ("2024-01-31 17:05:09.250000000", "2024-01-31T17:05:09.25"),
        ("2024-01-31T17:05:09Z", "2024-01-31T17:05:09Z"),
        ("2024-01-31 17:05:09 UTC", "2024-01-31T17:05:09Z"),
        ("2024-01-31T17:05:09-03:30", "2024-01-31T20:35:09Z"),
        ("2024-01-31 17:05:09 +0100", "2024-01-31T16:05:09Z"),
        ("2024/01/31 7:05", "2024-01-31T07:05:00"),
        ("31/01/2024 17:05", "2024-01-31T17:05:00"),
        ("31.01.24 17:05", "2024-01-31T17:05:00"),
        ("31.1.2024 17.05.09", "2024-01-31T17:05:09"),
        ("1/31/2024 5:05:09 PM", "2024-01-31T17:05:09"),
        ("01/31/2024 12:05 am", "2024-01-31T00:05:00"),
        ("31-Jan-24 17:05", "2024-01-31T17:05:00"),
        ("January 31, 2024 at 5:05 PM", "2024-01-31T17:05:00"),
        ("Wed, 31 Jan 2024 17:05:09 GMT", "2024-01-31T17:05:09Z"),
        ("Wed Jan 31 17:05:09 +0000 2024", "2024-01-31T17:05:09Z"),
        ("17:05 31/01/2024", "2024-01-31T17:05:00"),
        ("2024年1月31日 17:05", "2024-01-31T17:05:00"),
        ("20240131T170509Z", "2024-01-31T17:05:09Z"),
        ("20240131170509", "2024-01-31T17:05:09"),
        ("202401311705", "2024-01-31T17:05:00"),
        ("2024013117", "2024-01-31T17:00:00"),
        ("2024-01-31 17", "2024-01-31T17:00:00"),
        ("31-Jan-24 05.05.09 PM", "2024-01-31T17:05:09"),
        ("20240131", "2024-01-31T00:00:00"),
        ("2024-01-31", "2024-01-31T00:00:00"),
        ("1969-07-20 20:17:40", "1969-07-20T20:17:40"),
        ("45322.7119097222", "2024-01-31T17:05:09"),
        ("1706720709", "2024-01-31T17:05:09Z"),
        ("1706720709.25", "2024-01-31T17:05:09.25Z"),
        ("1706720709250", "2024-01-31T17:05:09.25Z"),
        ("1706720709250000000", "2024-01-31T17:05:09.25Z"),
        ("1992-01", "1992-01"),
        ("Mar 1992", "1992-03"),
        ("25:10:00", 90_600),
        ("45322", 45_322),
        ("-0.125", -0.125),
    ],
)
def test_a_time_is_understood_and_comes_back_as_it_was_written(upload, text, meant):
    read = upload(trips(text))
    assert read.summary.first_time == meant
    assert str(read.output["time"][0]) == text


def test_one_column_may_mix_spellings_that_leave_no_doubt(upload):
    file = trips("2024-01-31", "2024-01-31T08:00", "31/01/2024 9:00:01,5", "2024-01-31 24:00:00")
    assert upload(file).shown("time") == [
        "2024-01-31T00:00:00",
        "2024-01-31T08:00:00",
        "2024-01-31T09:00:01.5",
        "2024-02-01T00:00:00",
    ]


def test_day_against_month_is_settled_by_any_one_row(upload):
    early = ["03/04/2016"] * 50_000
    assert upload(trips(*early, "13/04/2016")).shown("time")[0].startswith("2016-04-03")
    assert upload(trips(*early, "04/13/2016")).shown("time")[0].startswith("2016-03-04")


def test_day_against_month_is_settled_by_the_end_too(upload):
    read = upload(trips("12/04/2016 23:50;13/04/2016 00:10", header="start;end"))
    assert read.summary.first_time == "2016-04-12T23:50:00"


def test_day_against_month_is_asked_about_and_never_guessed(upload, refusal):
    file = trips("03/04/2016 08:00", "04/04/2016 08:00")
    error = refusal(file)
    assert "March or as April" in str(error)
    assert error.proposals == [{"day_first": "true"}, {"day_first": "false"}]
    assert upload(file, day_first=False).summary.first_time == "2016-03-04T08:00:00"


def test_dates_in_both_orders_are_refused(refusal):
    file = trips("13/04/2016", "04/14/2016", "15/04/2016")
    assert refusal(file).field == "day_first"
    assert refusal(file, day_first=True).lines == [3]


def test_a_short_year_that_may_come_first_is_refused(refusal):
    assert "four digits" in str(refusal(trips(*(f"24/05/{day:02}" for day in range(1, 29)))))


@pytest.mark.parametrize(
    "bad",
    [
        *("2024-02-30 08:00", "2024-05-06 08:61", "2024-05-06 08:0", "2024-05-06 99:00"),
        *("2024-05-06 14:00 PM", "soon", "1714982400", "08:00", "2024-05", "2024-05-06 :00"),
    ],
)
def test_an_unreadable_time_refuses_the_file_unless_it_may_be_skipped(upload, refusal, bad):
    file = trips("2024-05-06 08:00", bad, "2024-05-06 09:00")
    error = refusal(file)
    assert f'"{bad}" on line 3' in str(error)
    assert error.options == {"skip_bad_rows": "true"}
    summary = upload(file, skip_bad_rows=True).summary
    assert (summary.edges, summary.skipped_rows, summary.skipped[0].line) == (2, 1, 3)


@pytest.mark.parametrize("bad", ["inf", "1e999", "1,2,3", "x"])
def test_a_number_must_be_finite(refusal, bad):
    assert refusal(trips(1, bad, 2)).lines == [3]


def test_what_numbers_count_can_be_stated(upload):
    assert upload(trips(140), time_unit="s").summary.first_time == "1970-01-01T00:02:20Z"
    assert upload(trips(1706720709), time_unit="plain").summary.first_time == 1706720709
    assert upload(trips(45322, header="date")).summary.first_time == "2024-01-31T00:00:00"


def test_a_long_counter_is_no_unix_time(upload):
    assert upload(trips(*range(0, 10**9, 10**7))).dataset.layout.axis == "plain"


def test_offsets_that_change_are_given_back_right_for_the_date(upload):
    times = ["2024-03-30T08:00:00+01:00", "2024-03-31T08:00:00+02:00"]
    read = upload(trips(*times))
    assert read.edges[1][2] - read.edges[0][2] == 86_400
    assert read.output["time"].to_list() == times


def test_offsets_of_no_one_zone_are_put_into_utc(upload):
    read = upload(trips("2024-05-06T08:00:00+09:00", "2024-05-06T08:00:00-04:00"))
    assert read.shown("time") == ["2024-05-05T23:00:00Z", "2024-05-06T12:00:00Z"]


def test_a_time_with_no_offset_among_others_needs_a_zone(upload, refusal):
    file = trips("2024-05-06T08:00:00Z", "2024-05-06T08:00:00")
    assert refusal(file).lines == [3]
    assert upload(file, timezone="europe/berlin").shown("time") == [
        "2024-05-06T10:00:00+02:00",
        "2024-05-06T08:00:00+02:00",
    ]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../../etc/passwd", "Europe"])
def test_an_unknown_zone_is_refused(refusal, zone):
    assert refusal(trips("2024-05-06"), timezone=zone).field == "timezone"


def test_clock_changes_lose_no_row(upload):
    skipped, repeated = "2024-03-31 02:30;2024-03-31 03:10", "2024-10-27 02:50;2024-10-27 02:05"
    read = upload(trips(skipped, repeated, header="start;end"), timezone="Europe/Berlin")
    assert read.output["end"].to_list() == ["2024-03-31 03:10", None]
    assert "line 3" in read.notes


@pytest.mark.parametrize("end", ["", "7"])
def test_an_end_of_another_kind_than_its_start_is_refused(refusal, end):
    file = trips(f"2024-05-06 09:00;{end}", header="start;until")
    assert refusal(file, end_time="until").options == {"end_time": "none"}


def test_ends_before_most_starts_suggest_a_swap(refusal):
    file = trips(*["2024-05-06 09:00;2024-05-06 08:00"] * 5, header="start;end")
    assert refusal(file).options == {"time": "end", "end_time": "start"}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("date;start_time;end_time", "31/01/2024;23:50;00:10"),
        ("date;start_time;end_time", "20240131;23:50:00;24:10:00"),
        ("Start Date;Start Time;End Date;End Time", "1/31/2024;11:50 PM;2/1/2024;12:10 AM"),
        ("start;end time", "2024-01-31 23:50;00:10"),
    ],
)
def test_dates_and_clock_times_may_be_apart(upload, header, row):
    file = trips(row, header=header)
    read = upload(file)
    assert read.dataset.rows.select("time", "end_time").row(0) == (1706745000, 1706746200)
    assert read.output.write_csv(separator=";") == file


def test_clock_times_do_not_lay_numbered_days_on_top_of_each_other(upload, refusal):
    file = trips("1;08:00", "2;08:00", header="day;time")
    assert upload(file, **refusal(file).options).summary.samples == 2


def test_a_column_of_times_that_holds_none_is_named(refusal):
    assert 'starts with "morning"' in str(refusal(trips("morning", "evening")))


def test_stray_dates_are_pointed_out_and_make_no_windows(upload):
    days = [f"2024-05-{day:02} 08:00" for day in range(1, 21)]
    read = upload(trips("1970-01-01 00:00", *days, "9999-12-31 00:00"), window="1d")
    assert (read.summary.samples, read.summary.stray_rows) == (20, 2)
    assert read.summary.last_time == "2024-05-20T08:00:00"
    assert "lines 2, 23" in read.notes


def test_the_period_includes_both_its_days_from_when_days_start(upload, refusal):
    file = trips(*(f"2024-05-0{day} {hour}:00" for day in (5, 6, 7) for hour in ("03", "23")))
    read = upload(file, start="2024-05-06", end="2024-05-06", day_starts="04:00")
    assert read.shown("time") == ["2024-05-06T23:00:00", "2024-05-07T03:00:00"]
    assert (read.summary.outside_period, read.summary.skipped_rows) == (4, 0)
    assert "2024-05-07T23:00:00" in str(refusal(file, start="2025-01-01"))
    assert refusal(file, end="soon").field == "end"
