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
        "idBike,station_unlock,station_lock,unlock_date,lock_date",
        "rider_id,rental_place,return_place,started_on,completed_on",
        "TAIL_NUM,o_taz,d_taz,Scheduled Departure,Scheduled Arrival",
    ],
)
def test_the_columns_of_operators_are_recognised(upload, header):
    read = upload(table(header, someone, here, there, WHEN, LATER))
    assert list(read.roles.values()) == ["person", "source", "target", "time", "end_time"]


def test_checking_out_may_start_a_trip_or_end_it(refusal):
    file = table("checkout_station,checkin_station,time", here, there, WHEN)
    assert refusal(file).options == {"source": "checkout_station", "target": "checkin_station"}
    file = table("station_out,station_in,time", here, there, WHEN)
    assert refusal(file).options == {"source": "station_out", "target": "station_in"}


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("name", someone),
        ("hack_license", someone),
        ("entry_card_id", someone),
        ("ticket price ref", someone),
        ("mac address", someone),
        ("Unnamed: 0", someone),
        ("pax", lambda i: i % 9),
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
    assert "a model of them is never released" in read.notes


@pytest.mark.parametrize(
    ("name", "spelling", "second_row"),
    [
        ("hour", "{h}", "01:00:00"),
        ("hr", "{h:02}", "01:00:00"),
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
        ("Time", [lambda i: f"{i % 12 + 1}PM"]),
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
    assert upload("% bip unweighted\n1 3 1 10\n2 4 1 11\n").edges[0] == ("1", "target_3", 10)


def test_the_checkins_of_snap_are_taps(upload):
    file = network(lambda i, a, b: f"{i // 10}\t2010-10-19T23:{i:02}:27Z\t30.{a}\t-97.{a}\t{a}")
    read = upload(file)
    assert (read.summary.people, read.summary.nodes) == (6, 8)


def test_headerless_rows_that_may_be_checkins_are_pointed_out(upload):
    assert "person=0&place=1" in upload(network(lambda i, a, b: f"u{a},v{b},{WHEN}")).notes


def test_the_index_of_a_data_frame_is_not_proposed_as_a_node(refusal):
    file = table(",p,q,ts", lambda i: i, here, lambda i: 50 + i % 5, lambda i: i / 2)
    assert refusal(file).options == {"source": "p", "target": "q"}


def test_a_timetable_gets_a_call_that_joins_its_stops(upload, refusal):
    header = "trip_id,departure_time,stop_id,stop_sequence"
    file = table(header, lambda i: f"T{i // 4}", lambda i: f"08:{i:02}:00", here, here)
    assert upload(file, **refusal(file).options).summary.edges == 18


@pytest.mark.parametrize(
    "cell", ["1899-12-30 08:15:00", "1900-01-01 08:15:00", "0 days 08:15:00", "08:15-08:30"]
)
def test_what_stands_around_a_clock_time_is_no_date_or_offset(upload, cell):
    read = upload(table("Date,Time,from,to", "2024-05-06", cell, here, there))
    assert read.summary.first_time == "2024-05-06T08:15:00"


def test_numbered_days_are_not_laid_on_top_of_each_other(upload, refusal):
    file = table("day,time,from,to", lambda i: i // 8, lambda i: i % 8 * 99 + i, here, there)
    assert refusal(file).options == {"sample": "day"}
    assert upload(table("day,time,from,to", lambda i: i // 8, lambda i: i, here, there)).edges


def test_kinds_of_rider_under_a_bare_name_are_no_people(upload):
    kinds = ["Subscriber", "Customer"]
    read = upload(
        table("User,bike,from,to,time", lambda i: kinds[i % 2], someone, here, there, WHEN)
    )
    assert (read.roles["User"], read.roles["bike"]) == ("attribute", "person")


def test_two_columns_of_one_name_are_no_taps(refusal):
    file = table("card,station,station,time", someone, here, there, WHEN)
    assert refusal(file).options == {"source": "station", "target": "station_2"}


@pytest.mark.parametrize(
    ("times", "proposal"),
    [
        ("2024-05-06,08:15", {"time": "2,3"}),
        (f"{WHEN},{LATER}", {"time": "2", "end_time": "3"}),
        ("1714982400,1714983000", {"time": "2", "end_time": "3"}),
    ],
)
def test_the_call_for_a_headerless_file_has_all_its_times(refusal, times, proposal):
    file = network(lambda i, a, b: f"{a},{b},{times}")
    assert refusal(file).options == {"source": "0", "target": "1", **proposal}


def test_addresses_in_a_headerless_file_are_asked_about(refusal):
    file = network(lambda i, a, b: f"{a},{b},{WHEN},p{i % 7}@example.org")
    assert refusal(file, source="0", target="1", time="2").options == {"person": "3"}


def test_one_number_in_two_spellings_is_pointed_out(upload):
    assert (
        '"5.1" and "5.10"; "6.1" and "6.10" look'
        in upload("from,to,t\n5.10,5.1,1\n6.1,6.10,2\n").notes
    )


def test_the_values_of_a_matrix_are_no_times(refusal):
    assert "no times" in str(refusal("%%MatrixMarket matrix coordinate real\n2 2 1\n1 2 5\n"))


@pytest.mark.parametrize("word", ["Checkout", "Check Out"])
def test_a_bike_is_checked_out_before_it_is_returned(upload, word):
    read = upload(table(f"from,to,{word} Time,Return Time,Year", here, there, WHEN, LATER, 2024))
    assert list(read.roles.values())[2:] == ["time", "end_time", "time_part"]


@pytest.mark.parametrize("cell", [here, lambda i: i])
def test_the_only_two_columns_that_are_left_are_proposed(refusal, cell):
    assert refusal(table("x,y,time", cell, there, WHEN)).options == {"source": "x", "target": "y"}
