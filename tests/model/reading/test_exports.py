"""Tables shaped like the exports of real systems."""

import pytest

from tests.model.reading.tables import WHEN, here, network, someone, table, there

LATER = "2024-05-06 08:10:00"


@pytest.mark.parametrize(
    "header",
    [
        "fare_card_id,TouchOnStop,TouchOffStop,TouchOnTime,TouchOffTime",
        "payCardID,tapInStops,tapOutStops,tapInTime,tapOutTime",
        "Taxi ID,Pickup Census Tract,Dropoff Census Tract,Local Trip Start Timestamp,End Timestamp",
        "userid,geohashed_start_loc,geohashed_end_loc,DATE_FROM,DATE_UNTIL",
        "Kundennummer,Startstation,Zielstation,Startzeit,Endzeit",
        "TAIL_NUM,o_taz,d_taz,Scheduled Departure,Scheduled Arrival",
    ],
)
def test_the_columns_of_operators_are_recognised(upload, header):
    read = upload(table(header, someone, here, there, WHEN, LATER))
    assert list(read.roles.values()) == ["person", "source", "target", "time", "end_time"]


def test_checking_out_may_start_a_trip_or_end_it(refusal):
    file = table("checkout_station,checkin_station,time", here, there, WHEN)
    assert refusal(file).options == {"source": "checkout_station", "target": "checkin_station"}


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("name", someone),
        ("hack_license", someone),
        ("entry_card_id", someone),
        ("ticket price ref", someone),
        ("mac address", someone),
        ("x9", lambda i: f"aa:bb:cc:00:11:0{i % 7}"),
        ("x9", lambda i: 6035120000000000 + i % 7),
    ],
)
def test_a_doubtful_id_is_asked_about(refusal, name, cell):
    file = table(f"{name},origin,destination,time", cell, here, there, WHEN)
    options = {"source": "origin", "target": "destination"}
    assert refusal(file, **options).options == {"person": name}


def test_a_customer_is_proposed_before_a_vehicle(refusal):
    file = table("VEHICLE_HAL_ID,CUSTOMER_HAL_ID,from,to,time", someone, someone, here, there, WHEN)
    assert refusal(file).options == {"person": "CUSTOMER_HAL_ID"}


def test_an_amount_is_no_person(upload):
    read = upload(table("driver_pay,from,to,time", lambda i: i + 0.25, here, there, WHEN))
    assert read.roles["driver_pay"] == "attribute"


def test_nodes_that_are_people_are_pointed_out(upload):
    read = upload(table("caller_msisdn,callee_msisdn,time", here, there, WHEN))
    assert "person=caller_msisdn" in read.notes


@pytest.mark.parametrize(
    ("name", "spelling", "second_row"),
    [
        ("hour", "{h}", "01:00:00"),
        ("DEP_TIME", "{h:02}{m:02}", "01:07:00"),
        ("time", "{h}{m:02}", "01:07:00"),
        ("time", "{h:02}{m:02}{h:02}", "01:07:01"),
        ("Uhrzeit", "{h:02}.{m:02}", "01:07:00"),
        ("Heure", "{h}h{m:02}", "01:07:00"),
    ],
)
def test_a_clock_time_without_colons_goes_with_its_date(upload, name, spelling, second_row):
    def clock(i):
        return spelling.format(h=i, m=i * 7 % 60)

    read = upload(table(f"date,{name},from,to", "2024-05-06", clock, here, there))
    assert read.shown(name)[1] == f"2024-05-06T{second_row}"
    assert read.output[name].to_list() == [clock(i) for i in range(24)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("time", [lambda i: 1000 + i * 7]),
        ("hour,minute", [lambda i: i, lambda i: i * 2]),
    ],
)
def test_a_time_of_day_that_is_unclear_is_not_dropped(refusal, header, cells):
    file = table(f"date,from,to,{header}", "2024-05-06", here, there, *cells)
    assert refusal(file).field == "time"


def test_the_sides_of_a_bipartite_graph_stay_apart(upload):
    read = upload("% bip unweighted\n1 1 1 10\n1 2 1 11\n2 1 1 12\n")
    assert (read.summary.nodes, read.summary.self_loops) == (4, 0)
    assert read.edges[0] == ("1", "target_1", 10)
    assert upload("% bip unweighted\n1 3 1 10\n2 4 1 11\n").edges[0] == ("1", "3", 10)


def test_the_checkins_of_snap_are_taps(upload):
    file = network(lambda i, a, b: f"{i // 10}\t2010-10-19T23:{i:02}:27Z\t30.{a}\t-97.{a}\t{a}")
    read = upload(file)
    assert (read.summary.people, read.summary.nodes) == (6, 8)


def test_headerless_rows_that_may_be_checkins_are_pointed_out(upload):
    assert "person=0&place=1" in upload(network(lambda i, a, b: f"u{a},v{b},{WHEN}")).notes


def test_the_index_of_a_data_frame_is_not_proposed_as_a_node(refusal):
    file = table(",u,i,ts", lambda i: i, here, lambda i: 50 + i % 5, lambda i: i / 2)
    assert refusal(file).options == {"source": "u", "target": "i"}


def test_a_timetable_gets_a_call_that_joins_its_stops(upload, refusal):
    header = "trip_id,departure_time,stop_id,stop_sequence"
    file = table(header, lambda i: f"T{i // 4}", lambda i: f"08:{i:02}:00", here, here)
    assert upload(file, **refusal(file).options).summary.edges == 18
