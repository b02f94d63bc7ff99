from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.core.layout import Column, Layout, TimeForm
from tggan.model.errors import InputError
from tggan.model.time import parse_bound, restyle

EPOCH = datetime(1970, 1, 1)


def wall(text):
    return (datetime.fromisoformat(text) - EPOCH).total_seconds()


def styled(times, form, axis="calendar", timezone=None):
    layout = Layout((Column("t", "time", "time", form),), axis, timezone)
    return restyle(pl.DataFrame({"time": times}, {"time": pl.Float64}), layout)["t"]


@pytest.mark.parametrize("decimals", [0, 3, None])
@pytest.mark.parametrize(
    "pattern", ["%Y-%m-%dT%H:%M:%S%:z", "%-d %B %Y %-I:%M:%S", "%Y年%m月%d日 %H時", "%q:%M"]
)
def test_many_times_are_spelled_as_a_few_are(pattern, decimals):
    times = [1.7e9 + 12_345.25 * step for step in range(1500)]
    form = TimeForm("text", pattern, decimals)
    parts = [styled(times[at : at + 500], form, timezone="Europe/Paris") for at in (0, 500, 1000)]
    assert styled(times, form, timezone="Europe/Paris").equals(pl.concat(parts))


@given(
    st.lists(st.integers(-(10**9), 4 * 10**9), min_size=1),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%a %b %d %I:%M %p %Y", "%H:%M %d/%m/%y", "%Y%m%d"]),
)
def test_text_is_what_strftime_gives(times, pattern):
    expected = [(EPOCH + timedelta(seconds=time)).strftime(pattern) for time in times]
    assert styled(times, TimeForm("text", pattern, 0)).to_list() == expected


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"])
def test_offsets_are_right_all_year(zone):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    local = [(start + timedelta(minutes=50 * i)).astimezone(ZoneInfo(zone)) for i in range(10_500)]
    local = [moment for moment in local if not moment.fold]
    times = [(moment.replace(tzinfo=None) - EPOCH).total_seconds() for moment in local]
    text = styled(times, TimeForm("text", "%Y-%m-%dT%H:%M:%S%:z", 0), timezone=zone)
    assert text.to_list() == [moment.isoformat() for moment in local]
    unix = styled(times, TimeForm("unix"), timezone=zone)
    assert unix.to_list() == [moment.timestamp() for moment in local]


def test_a_fraction_that_rounds_up_carries_into_the_date():
    form = TimeForm("text", "%Y-%m-%d %H:%M:%S", 2)
    assert styled([wall("2024-12-31T23:59:59.999")], form)[0] == "2025-01-01 00:00:00.00"


def test_plain_times_have_the_decimals_of_the_upload():
    assert styled([0.1 + 0.2], TimeForm("number", decimals=8), "plain").to_list() == [0.3]
    assert styled([2.9999999], TimeForm("number", decimals=0), "plain").to_list() == [3]


@pytest.mark.parametrize(
    "form",
    [
        TimeForm("text", "%d.%m.%Y %q:%M:%S%z", 3),
        TimeForm("unix", per_second=10**9),
        TimeForm("spreadsheet", decimals=6),
    ],
)
def test_no_rows_have_the_types_that_rows_have(form):
    empty, full = (styled(times, form, timezone="Asia/Tokyo") for times in ([], [1e9]))
    assert (len(empty), empty.dtype) == (0, full.dtype)


def test_a_duration_is_the_time_that_passed_across_a_clock_change():
    text = TimeForm("text", "%H:%M", 0)
    columns = (
        Column("minutes", "duration", "column_0", TimeForm("number", decimals=0, seconds=60)),
        Column("start", "time", "time", text),
        Column("end", "end_time", "end_time", text),
        Column("notes", "ignored", "column_3"),
    )
    times = {"time": [wall("2024-03-31T01:50")] * 2, "end_time": [wall("2024-03-31T03:10"), None]}
    rows = restyle(pl.DataFrame(times), Layout(columns, "calendar", "Europe/Berlin"))
    assert rows.rows() == [(20, "01:50", "03:10"), (None, "01:50", None)]


def test_bounds_are_read_on_each_axis():
    assert parse_bound("1970-01-02", "calendar") == 86_400
    assert parse_bound("1970-01-01T00:30", "calendar") == 1800
    assert parse_bound("1971-02", "months") == parse_bound("1971-02-15", "months") == 13
    assert parse_bound(" 0.5", "plain") == 0.5


@pytest.mark.parametrize(
    ("text", "axis"),
    [
        ("03/04/2016", "calendar"),
        ("2024-05-06T08:00Z", "calendar"),
        ("nan", "plain"),
        ("5", "months"),
    ],
)
def test_a_bound_of_another_kind_is_refused(text, axis):
    with pytest.raises(InputError, match="is not a"):
        parse_bound(text, axis)
