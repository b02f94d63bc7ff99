"""Signs of people whom no guarantee would cover, and rows that belong to no known person."""

import random

import pytest


def trips(rows=400, ends=("origin", "destination"), node="Stop {}", nodes=8, **columns):
    """Each further column is a pattern with a number of values, or a function of its row."""
    rng = random.Random(0)
    lines = [[*columns, *ends, "time"]]
    for row in range(rows):
        pair = [node.format(n) for n in rng.sample(range(nodes), 2)]
        cells = [
            cell(row, pair) if callable(cell) else cell[0].format(rng.randrange(cell[1]))
            for cell in columns.values()
        ]
        lines.append([*map(str, cells), *pair, f"2024-05-06 {row % 24:02}:{row % 60:02}"])
    return "\n".join(map(",".join, lines))


def found(read):
    return [(doubt.kind, doubt.column) for doubt in read.summary.doubts]


RIDERS, BIKES = ("K{}", 150), ("B{}", 40)


@pytest.mark.parametrize(
    ("columns", "person", "is_vehicle"),
    [
        ({"membership_id": RIDERS, "bike_id": BIKES}, "membership_id", False),
        ({"driver_id": BIKES, "passenger_id": RIDERS}, "passenger_id", False),
        ({"device_id": BIKES, "card_id": RIDERS}, "card_id", False),
        ({"subscription_id": ("{}", 3), "card_id": RIDERS}, "card_id", False),
        ({"driver_id": BIKES}, "driver_id", True),
        ({"imei": BIKES}, "imei", True),
    ],
)
def test_a_travellers_id_comes_before_a_drivers_or_a_vehicles(upload, columns, person, is_vehicle):
    read = upload(trips(**columns))
    assert (read.roles[person], read.dataset.layout.person_is_vehicle) == ("person", is_vehicle)
    assert not found(read)


@pytest.mark.parametrize(
    "columns",
    [
        {"asiakas": RIDERS},
        {"cust_ref": ("{}", 30)},
        {"v7": ("{}", 150)},
        {"fare_media": RIDERS},
        {"zone_pass_holder": ("700{:04}", 150)},
        {"asiakas": RIDERS, "bike_id": BIKES},
        {"id": RIDERS, "bike_id": BIKES},
        {"holder_ref": ("H{}", 30), "card_id": RIDERS},
    ],
)
def test_ids_with_no_role_are_in_doubt_until_the_owner_names_the_person(upload, columns):
    name, *others = columns
    assert found(upload(trips(**columns))) == [("rider_ids", name)]
    for answer in (name, *(others or ["none"])):
        assert not found(upload(trips(**columns), person=answer))


@pytest.mark.parametrize(
    "columns",
    [
        {"trip_id": ("T{}", 60), "VendorID": ("{}", 20), "route_id": ("R{}", 30)},
        {"fare_media": ("Type {}", 20), "customer_zip": ("9{}x", 200), "rider_score": ("{}", 99)},
        {"Matka (m)": ("1{}", 90)},
        {"ref": lambda row, pair: f"x{row}"},
        {"label": lambda row, pair: "-".join(pair)},
        {"temperature": ("{}", 90), "zip_code": ("9{}", 200), "rating": ("{}", 21)},
        {"card_id": RIDERS, "bike_id": BIKES, "driver_id": BIKES, "asiakas": BIKES},
    ],
)
def test_other_ids_and_quantities_are_no_doubt(upload, columns):
    assert not found(upload(trips(**columns)))


def test_riders_who_recur_only_outside_the_sample_are_found(upload, monkeypatch):
    monkeypatch.setattr("tggan.model.reading.formats.opening._SAMPLE_CELLS", 500)
    read = upload(trips(rows=2000, asiakas=lambda row, pair: f"K{row // 2}"))
    assert found(read) == [("rider_ids", "asiakas")]


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        ({"ends": ("sender", "recipient"), "node": "{}"}, "people_as_nodes"),
        ({"ends": ("from_user_id", "to_user_id"), "node": "{}"}, "people_as_nodes"),
        ({"node": "p{}@example.org"}, "people_as_nodes"),
        ({"node": "+49 30 55501{}"}, "people_as_nodes"),
        ({"ends": ("from", "to"), "node": "4915112345{:03}", "nodes": 50}, "people_as_nodes"),
        ({"ends": ("a", "b"), "node": "07700 9{:05}", "nodes": 50}, "people_as_nodes"),
        ({"ends": ("from", "to"), "node": "17031{:04}00", "nodes": 50}, None),  # census tracts
        ({"ends": ("from_stop", "to_stop"), "node": "4900123{:03}", "nodes": 50}, None),
        ({"ends": ("reviewerID", "asin"), "node": "{}"}, "people_as_nodes"),
        ({"node": "10.0.0.{}"}, "people_as_nodes"),
        ({"node": "P{}", "nodes": 50, "user_id": ("P{}", 50)}, "people_as_nodes"),
        ({"node": "{}", "nodes": 50, "user_id": lambda r, pair: pair[r % 2]}, "people_as_nodes"),
        ({"node": "1{} Elm Street"}, "addresses_as_nodes"),
        ({"ends": ("pickup_address", "dropoff_address")}, "addresses_as_nodes"),
        ({"ends": ("start_station", "end_station"), "node": "1{} Elm Street"}, None),
        ({"ends": ("from_customer_zone", "to_customer_zone")}, None),
        ({"node": "{}", "nodes": 50, "user_id": ("{}", 50)}, None),
        ({"node": "{}", "nodes": 200}, None),
    ],
)
def test_nodes_that_look_like_people_are_noticed(upload, file, kind):
    assert [each for each, _ in found(upload(trips(**file)))] == [kind] * bool(kind)


def test_rows_with_no_id_are_left_out_with_a_note_or_protected_alone(upload):
    file = trips(card_id=lambda row, pair: "" if row % 4 == 0 else f"c{row % 100}")
    told = upload(file)
    assert "no id in 100 rows of 400" in told.notes
    kept = [upload(file, **choice) for choice in told.summary.choices]
    assert [(each.summary.edges, each.summary.people) for each in kept] == [(300, 75), (400, 175)]
    assert not any("no id" in each.notes for each in kept)


def test_an_id_with_a_large_share_of_the_rows_gets_the_same_choice(upload):
    file = trips(card_id=lambda row, pair: 0 if row % 2 == 0 else row % 200)
    told = upload(file)
    assert 'the one id "0" in 200 rows of 400' in told.notes
    kept = [upload(file, **choice).summary for choice in told.summary.choices]
    assert [(each.edges, each.people) for each in kept] == [(200, 100), (400, 300)]
    assert not upload(trips(card_id=("c{}", 4))).summary.choices
