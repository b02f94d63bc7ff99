"""One person's way of writing times must not change how an upload is read."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

BERLIN = ZoneInfo("Europe/Berlin")
MOMENTS = [datetime(2024, 3, 28, 7, 5) + timedelta(days=day) for day in range(7)]
SPELLINGS = {
    "minutes": "{:%Y-%m-%d %H:%M}".format,
    "seconds": "{:%Y-%m-%d %H:%M:%S}".format,
    "decimals": "{:%Y-%m-%d %H:%M:%S}.250".format,
    "short hours": lambda at: f"{at:%Y-%m-%d} {at.hour}:{at:%M}",
    "short dates": lambda at: f"{at.year}-{at.month}-{at.day} {at:%H:%M}",
    "slashes": "{:%Y/%m/%d %H:%M}".format,
    "points": "{:%Y-%m-%d %H.%M}".format,
    "twelve hours": "{:%Y-%m-%d %I:%M} AM".format,
    "dates": "{:%Y-%m-%d}".format,
}
OFFSETS = {
    "UTC": "{:%Y-%m-%dT%H:%M:%S}Z".format,
    "winter": "{:%Y-%m-%dT%H:%M:%S}+01:00".format,
    "abroad": "{:%Y-%m-%dT%H:%M:%S}-05:00".format,
    "Berlin": lambda at: at.replace(tzinfo=BERLIN).isoformat(),
}


def rows(people, spell):
    return "".join(f"{person},A,B,{spell(at)}\n" for person in people for at in MOMENTS)


@pytest.mark.parametrize(
    ("spellings", "usual"),
    [
        *((SPELLINGS, usual) for usual in ("minutes", "seconds", "points", "dates")),
        *((OFFSETS, usual) for usual in ("UTC", "winter", "Berlin")),
    ],
)
def test_a_person_with_most_of_the_rows_changes_no_spelling(upload, spellings, usual):
    others = "card_id,from,to,time\n" + rows(range(30), spellings[usual])
    without = upload(others)
    assert without.output["time"][0] == spellings[usual](MOMENTS[0])
    for name, spell in spellings.items():
        read = upload(others + rows([99] * 40, spell))
        assert read.dataset.layout == without.dataset.layout, name
        assert read.edges[: len(without.edges)] == without.edges, name


@pytest.mark.parametrize(("people", "spelled"), [(1, "01:10"), (5, "25:10")])
def test_hours_pass_24_only_if_many_people_write_them_so(upload, people, spelled):
    file = "card_id,from,to,date,time\n" + "".join(
        f"{person},A,B,2024-05-06,{'25:10' if person < people else '08:00'}\n"
        for person in range(60)
    )
    assert upload(file, day_starts="04:00").output["time"][0] == spelled


def test_one_persons_duration_adds_no_seconds_to_the_others(upload):
    row = "{},A,B,2024-05-06 08:00,2024-05-06 08:12,{}\n".format
    file = "card_id,from,to,start time,end time,duration\n"
    file += "".join(row(person, "00:12") for person in range(30)) + row(99, "00:12:00")
    assert upload(file).output["duration"][0] == "00:12"


def test_one_finely_written_day_moves_no_other_time_of_a_spreadsheet(upload):
    file = "card_id,from,to,date\n" + "".join(
        f"{person},A,B,{45418 + (28_800 + 7 * person) / 86_400:.6f}\n" for person in range(30)
    )
    read = upload(file + f"99,A,B,{45418 + 28_800.25 / 86_400:.11f}\n")
    times = [time % 86_400 for *_, time in read.edges]
    assert times == [*range(28_800, 28_800 + 7 * 30, 7), 28_800.25]
