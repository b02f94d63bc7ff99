import random
from datetime import datetime, timedelta

import polars as pl
import pytest


@pytest.fixture(scope="module")
def trips():
    draw = random.Random(0).randrange
    starts = [datetime(2024, 5, 6) + timedelta(minutes=draw(20_000)) for _ in range(300)]
    return pl.DataFrame(
        {
            "start_terminal": [draw(10) for _ in starts],
            "end_terminal": [draw(10) for _ in starts],
            "start_date": starts,
            "end_date": [start + timedelta(minutes=draw(2, 60)) for start in starts],
        }
    )


ROW = pl.int_range(pl.len())
START = pl.col("start_date")
SECONDS = (pl.col("end_date") - START).dt.total_seconds()


def csv(frame, separator=","):
    return frame.write_csv(datetime_format="%Y-%m-%d %H:%M", separator=separator)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("duration", SECONDS, "duration"),
        ("trip minutes", SECONDS // 60, "duration"),
        ("ride_length", pl.format("00:{}:00", (SECONDS // 60).cast(str).str.zfill(2)), "duration"),
        ("weekday", START.dt.to_string("%A"), "time_part"),
        ("day_of_week", START.dt.weekday() - 1, "time_part"),
        ("hour", START.dt.hour(), "time_part"),
        ("date", START.dt.date(), "time_part"),
        ("end_hour", pl.col("end_date").dt.hour(), "end_time_part"),
        ("start_station", pl.format("Stop {}", "start_terminal"), "source_label"),
        ("end_zone", pl.col("end_terminal") // 4, "target_label"),
        ("start_lat", 50 + pl.col("start_terminal") / 8, "source_label"),
        ("subscription_type", pl.format("type {}", ROW % 3), "attribute"),
        ("line", pl.format("L{}", pl.col("start_terminal") // 4), "source_label"),
        ("fare", ROW / 4, "attribute"),
    ],
)
def test_a_column_that_is_kept_comes_back_as_it_was(upload, trips, name, cells, role):
    file = csv(trips.with_columns(cells.alias(name)))
    read = upload(file)
    assert read.roles[name] == role
    assert read.output.write_csv() == file


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("trip_id", ROW, "an id"),
        ("route_id", ROW % 3, "an id"),
        ("whatever", pl.format("x{}", ROW), "too many"),
        ("birth year", 1970 + ROW % 9, "personal"),
        ("gender", ROW % 2, "personal"),
        ("start_lat", 50 + ROW / 1000, "position"),
        ("exported", pl.lit("2024-06-01"), "another time"),
        ("spare", pl.lit(None, str), "empty"),
    ],
)
def test_ids_and_details_are_not_modelled_by_default(upload, trips, name, cells, reason):
    read = upload(csv(trips.with_columns(cells.alias(name))))
    assert reason in read.summary.columns[-1].detail
    assert name not in read.output.columns


def test_the_owner_chooses_the_attributes(upload, trips):
    file = csv(trips.with_columns(gender=ROW % 2, mode=ROW % 3, duration=SECONDS))
    assert upload(file, attributes="gender").output.columns[4:] == ["gender", "duration"]
    assert upload(file, attributes="none").output.columns[4:] == ["duration"]


def test_names_follow_from_ids_though_stations_were_renamed(upload, trips):
    def name(end):
        renamed = (pl.col(end) < 3) & (ROW > 150)
        return pl.format(
            "{} {}", pl.when(renamed).then(pl.lit("New")).otherwise(pl.lit("Old")), end
        )

    named = trips.with_columns(
        start_station=name("start_terminal"), end_station=name("end_terminal")
    )
    read = upload(csv(named.select(reversed(named.columns))))
    assert (read.roles["start_station"], read.roles["end_terminal"]) == ("source_label", "target")
    assert read.summary.nodes == 10


def test_a_duration_is_recognised_beside_times_cut_to_the_minute(upload, trips):
    read = upload(csv(trips.with_columns(duration=SECONDS + ROW % 100 - 50)))
    assert read.roles["duration"] == "duration"


def test_a_duration_with_a_unit_implies_the_end(upload, trips):
    file = csv(trips.with_columns(duration_min=SECONDS // 60).drop("end_date"))
    read = upload(file)
    assert read.dataset.rows["end_time"].equals(upload(csv(trips)).dataset.rows["end_time"])
    assert read.output.write_csv() == file


def fares(*cells, separator=";"):
    rows = [["from", "to", "time", "fare"], *(["A", "B", "1", f'"{cell}"'] for cell in cells)]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("2,5", "1.234", "1.234,5"), [2.5, 1234, 1234.5]),
        (("2.5", "1,234", "1,234.5"), [2.5, 1234, 1234.5]),
        (("1 234,5", "1'000", "0,125"), [1234.5, 1000, 0.125]),
        (("$2.50", "n/a", "", "\u22121"), [2.5, None, None, -1]),
    ],
)
def test_numbers_are_read_with_either_decimal_mark(upload, cells, values):
    assert upload(fares(*cells)).output["fare"].to_list() == values


def test_a_mark_that_may_be_either_is_asked_about(upload, refusal):
    assert refusal(fares("1,234", "12", separator=",")).field == "decimal_comma"
    assert refusal(fares("1.234", "12")).field == "decimal_comma"
    assert upload(fares("1,234"), decimal_comma=True).output["fare"][0] == 1.234
    assert upload(fares("1.234", separator=",")).output["fare"][0] == 1.234


@pytest.mark.parametrize("bad", ["about 3", "#DIV/0!", "inf", "2,5"])
def test_an_unreadable_number_refuses_the_file(refusal, bad):
    assert refusal(fares("1.5", "2.5", bad)).lines == [4]


def test_codes_are_categories(upload):
    rows = "".join(f"A,B,1,{route},0{i % 2}\n" for i, route in enumerate(["1", "2", "N5"] * 4))
    read = upload("from,to,time,route,bay\n" + rows)
    assert read.output.row(2)[3:] == ("N5", "00")


def test_no_value_of_a_skipped_row_stays_behind(upload):
    read = upload("from,to,time,mode\n" + "A,B,1,bus\n" * 4 + "Z,,2,ferry\n")
    rows = read.dataset.rows
    assert rows["source"].dtype == rows["target"].dtype == pl.Enum(["A", "B"])
    assert rows["column_3"].dtype == pl.Enum(["bus"])
