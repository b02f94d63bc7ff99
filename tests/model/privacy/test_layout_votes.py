"""What the votes make of ordinary files, and what bars private training."""

from dataclasses import replace
from datetime import UTC, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from tests.model.parts.drafts import first_file, loaded
from tests.model.privacy.riders import Seeded
from tests.model.privacy.uploads import trips, uploaded, voted, written
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import Census, PrivateRequest, settle
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.measurement import measure
from tggan.model.time import restyle

COST = Cost.allowed_by(3.0, 1e-6)


def zoned(zone):
    return lambda at: at.replace(tzinfo=zone).isoformat()


def minutes(number):
    return 4 + number % 40


def written_columns(dataset):
    return [c.name for c in dataset.layout.columns if c.written and c.role != "ignored"]


@pytest.mark.parametrize(
    ("time", "zone"),
    [
        ("{:%Y-%m-%d %H:%M:%S}".format, (None, 0)),
        ("{:%Y%m%dT%H%M%S}Z".format, (None, 0)),
        ("{:%d.%m.%Y %H.%M}".format, (None, 0)),
        (lambda at: f"{at.month}/{at.day}/{at:%y} {at.hour % 12 or 12}:{at:%M %p}", (None, 0)),
        (zoned(UTC), (None, 0)),
        (zoned(timezone(timedelta(hours=5.5))), (None, 19_800)),
        (zoned(ZoneInfo("Europe/Berlin")), ("Europe/Berlin", 0)),
        (lambda at: zoned(ZoneInfo("Europe/London"))(at).replace("+00:00", "Z"), None),
    ],
)
def test_times_keep_their_spelling_and_zone(tmp_path, time, zone):
    records = trips(400, time=time)
    dataset = voted(uploaded(tmp_path, written(records)), Seeded(COST))
    assert (dataset.layout.timezone, dataset.layout.utc_offset) == (zone or ("Europe/London", 0))
    spelled = restyle(dataset.rows, dataset.layout)["start_time"].to_list()
    expected = [record["start_time"] for record in records]
    assert spelled == (expected if zone else [each.replace("Z", "+00:00") for each in expected])


def test_a_service_day_keeps_its_hours_past_24(tmp_path):
    records = trips(400, time="{0.hour}:{0:%M}".format, date=lambda *_: "2024-05-06")
    for record in records[::2]:
        record["start_time"] = "25:10"
    dataset = voted(uploaded(tmp_path, written(records), day_starts="04:00"), Seeded(COST))
    assert restyle(dataset.rows, dataset.layout).row(0)[-2:] == ("25:10", "2024-05-06")


def test_each_kind_of_column_gets_its_role_at_little_cost(tmp_path):
    records = trips(
        2000,
        end_time=lambda n, at, _: f"{at + timedelta(minutes=minutes(n)):%Y-%m-%d %H:%M}",
        duration=lambda n, *_: str(60 * minutes(n)),
        day=lambda n, at, _: f"{at:%d}",
        origin_name=lambda n, at, source: f"Stop {source}",
        fare=lambda n, *_: f"{n % 9},25",
        route=lambda n, *_: ["1", "2", "N5"][n % 3],
        seats=lambda n, *_: str(n % 3),
        promotion=lambda n, *_: "spring" if n % 5 == 0 else None,
        receipt=lambda n, *_: f"R{n}",
        digest=lambda n, *_: f"{n % 3:032x}",
        gender=lambda n, *_: "mf"[n % 2],
    )
    curator, upload = Seeded(COST), uploaded(tmp_path, written(records))
    dataset = voted(upload, curator)
    assert {c.name: (c.role, c.numeric) for c in dataset.layout.columns[5:]} == {
        "duration": ("duration", False),
        "day": ("time_part", False),
        "origin_name": ("source_label", False),
        "fare": ("attribute", True),
        "route": ("attribute", False),
        "seats": ("attribute", True),
        "promotion": ("attribute", False),
        **dict.fromkeys(["receipt", "digest", "gender"], ("ignored", False)),
    }
    first = restyle(dataset.rows, dataset.layout).row(1, named=True)
    assert (first["fare"], first["duration"], first["day"]) == (1.25, 300, records[1]["day"])
    assert Cost.total(curator.costs.values()).rho < 0.03 * COST.rho


def test_nodes_that_one_column_writes_as_floats_are_whole_numbers(tmp_path):
    records = [each | {"destination": each["destination"] + ".0"} for each in trips()]
    odd = records[0] | {"rider_id": "odd", "origin": "DEPOT", "destination": "DEPOT"}
    dataset = voted(uploaded(tmp_path, written([*records, odd])))
    assert set(dataset.rows["target"]) == {*"12345", "DEPOT"}


def test_a_stored_upload_is_measured_without_one_persons_columns(tmp_path):
    records = trips(500, tariff=lambda n, *_: f"T{n % 12}")
    odd = records[0] | {"rider_id": "odd", "tariff": "Staff", "escort_for_4471": "yes"}
    draft = first_file(tmp_path, written([odd] * 50 + records, "ndjson"))
    dataset, request = loaded(draft), PrivateRequest("person", 3.0, 1e-6)
    assert "escort_for_4471" in written_columns(dataset)  # for a model without privacy

    tables = measure(dataset, request, Seeded(COST))
    assert written_columns(tables.marginals.binning.schema) == list(records[0])
    assert b"escort" not in tables.to_bytes()
    assert guarantee_of(tables).layout_voted
    earlier = replace(dataset, undecided=None)  # as release 0.1.0 stored it
    assert not guarantee_of(measure(earlier, request, Seeded(COST))).layout_voted


@pytest.mark.parametrize(
    "first",
    [
        "rider@example.org,Womens Shelter,Oncology Clinic,NULL",
        "rider@example.org,Womens Shelter,Oncology Clinic,",
        "rider@example.org,Womens Shelter,Oncology Clinic,unknown",
        "rider@example.org,Origin,Clinic,time",
    ],
)
def test_a_first_row_without_a_time_is_no_header(tmp_path, first):
    content = f"{first}\n".encode() + written(trips(), "headerless")
    dataset = uploaded(tmp_path, content, person="0", source="1", target="2", time="3")
    assert written_columns(dataset) == ["person", "source", "target", "time"]
    assert len(dataset.rows) == len(trips())


def test_a_row_of_usual_names_under_the_header_does_not_replace_it(tmp_path):
    records = trips(secret=lambda *_: "a")
    odd = dict(zip(records[0], ["card", "from", "to", "time", "user"], strict=True))
    dataset = uploaded(tmp_path, written([odd, *records]), skip_bad_rows=True)
    assert written_columns(dataset) == list(records[0])


def one_stray_byte():
    return written(trips(node="Straße {}".format)) + b"odd,caf\xe9,x,2024-03-25 08:00\r\n"


def half_in_months():
    monthly = (
        {**each, "rider_id": "M" + each["rider_id"], "start_time": "2024-03"} for each in trips()
    )
    return written([*trips(), *monthly])


@pytest.mark.parametrize(
    ("content", "options", "fix"),
    [
        (one_stray_byte(), {}, "encoding"),
        (half_in_months(), {"skip_bad_rows": True}, "days, months or clock times"),
        (written(trips(), "ndjson"), {"source": "1", "target": "2"}, "by name"),
        (written(trips(1, 50)), {}, "roles of the columns"),
    ],
    ids=["encoding", "months", "positions", "one person"],
)
def test_what_one_person_could_tip_at_upload_bars_private_training(tmp_path, content, options, fix):
    dataset = uploaded(tmp_path, content, **options)
    census = Census(10**4, 10**4, 10**4)
    with pytest.raises(InputError, match=fix):
        settle(PrivacyOptions(), dataset.layout, dataset.options, census)
    assert settle(PrivacyOptions(epsilon=None), dataset.layout, dataset.options, census) is None


def test_one_persons_padded_quotes_change_no_other_row(tmp_path):
    late = written(trips()) + b'P1, "1", "2",2024-03-25 08:00\r\n'
    header, rest = late.split(b"\n", 1)
    odd = header + b'\nodd, "1",2,2024-03-25 08:00\r\n' + rest
    assert [uploaded(tmp_path, each).rows["source"][-1] for each in (late, odd)] == ["1", "1"]


def test_skipping_bad_rows_drops_none_for_what_other_rows_hold(tmp_path):
    records = trips(fare=lambda n, *_: "free" if n == 7 else "2.5")
    odd = records[0] | {"rider_id": "odd", "start_time": "2024-03-25T08:00:00+05:30"}
    dataset = uploaded(tmp_path, written([*records, odd]), skip_bad_rows=True)
    assert len(dataset.rows) == len(records) + 1
