import pytest

from tests.model.reading.tables import WHEN, here, network, someone, table, there


@pytest.mark.parametrize(
    "header",
    [
        "card,origin,destination,started at",
        "Rider ID,From,To,Timestamp",
        "userid,start station id,end station id,starttime",
        "CustomerNumber,PULocationID,DOLocationID,tpep_pickup_datetime",
        "CARD_NO,BOARDING_STOP,ALIGHTING_STOP,TAP_ON_TIME",
        "Usuario_Id,Origen_Id,Destino_Id,Inicio_del_viaje",
        "membership_id,src,dst,observed",
        "person,node1,node2,t",
        "passenger,u,v,ts",
        "rider,SOURCE_FORUM,TARGET_FORUM,when",
        "# subject_id,user_a,user_b,timestamp",
    ],
)
def test_usual_names_are_recognised_in_any_case_or_spacing(upload, header):
    read = upload(table(header, someone, here, there, WHEN))
    assert list(read.roles.values()) == ["person", "source", "target", "time"]
    assert not read.dataset.layout.person_is_vehicle


def test_columns_are_given_by_name_or_position(upload, refusal):
    file = table("Wer,Abfahrts Halt,Nächster,Wann", someone, here, there, WHEN)
    read = upload(file, person="0", source="abfahrts_halt", target="Nächster")
    assert list(read.roles.values()) == ["person", "source", "target", "time"]
    error = refusal(file, source="Start")
    assert (error.field, error.columns[1]) == ("source", "Abfahrts Halt")
    assert "both" in str(refusal(file, source="1", target="1"))


def test_unknown_names_get_a_call_that_works(upload, refusal):
    file = table("Wann,Linie,Woher,Wohin", WHEN, "U1", here, there)
    error = refusal(file)
    assert error.options == {"source": "Woher", "target": "Wohin"}
    assert "source=Woher&target=Wohin" in str(error)
    assert upload(file, **error.options).summary.nodes == 4


@pytest.mark.parametrize(
    ("header", "cells", "field"),
    [
        ("from,origin,to,time", (here, lambda i: i % 3, there, WHEN), "source"),
        ("from,to,booked,paid", (here, there, WHEN, WHEN), "time"),
        ("from,to,date,time", (here, there, "2024-05-06", 830), "time"),
        ("from,to,time,card_id,user_id", (here, there, WHEN, someone, lambda i: i % 9), "person"),
    ],
)
def test_two_plausible_readings_are_not_chosen_between(refusal, header, cells, field):
    error = refusal(table(header, *cells))
    assert (error.field, len(error.proposals)) == (field, 2)


def test_start_and_end_are_times_where_other_columns_are_nodes(upload):
    read = upload(table("start,end,source,target", lambda i: i, lambda i: i + 2, here, there))
    assert list(read.roles.values()) == ["time", "end_time", "source", "target"]


def test_a_column_that_names_the_source_of_the_data_is_no_node(upload):
    read = upload(table("source,origin,destination,time", "app", here, there, WHEN))
    assert read.roles["origin"] == "source"


def test_a_vehicle_stands_in_for_a_person_unless_declined(upload):
    file = table("bike_id,from,to,time", someone, here, there, WHEN)
    read = upload(file)
    assert (read.summary.people, read.dataset.layout.person_is_vehicle) == (7, True)
    assert not upload(file, unit="person").dataset.layout.person_is_vehicle
    declined = upload(file, person="none")
    assert (declined.summary.people, declined.roles["bike_id"]) == (None, "ignored")
    assert "bike_id" in declined.notes


def test_a_person_goes_before_a_vehicle_which_is_pointed_out(upload):
    read = upload(table("bike,rider,from,to,time", lambda i: i % 9, someone, here, there, WHEN))
    assert (read.roles["rider"], read.roles["bike"]) == ("person", "ignored")
    assert '"bike" may identify' in read.notes


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("anonymous_rider_ref", someone),
        ("passenger name", someone),
        ("uid", someone),
        ("contact", lambda i: f"p{i % 7}@example.org"),
        ("fleet vehicle label", someone),
    ],
)
def test_what_may_be_a_person_is_asked_about(upload, refusal, name, cell):
    file = table(f"{name},from,to,time", cell, here, there, WHEN)
    assert refusal(file).proposals == [{"person": name}, {"person": "none"}]
    assert upload(file, person="none").roles[name] == "ignored"


@pytest.mark.parametrize("name", ["user_type", "member", "member_casual", "passenger_count"])
def test_a_kind_of_person_is_no_person(upload, name):
    read = upload(table(f"{name},from,to,time", lambda i: i % 2, here, there, WHEN))
    assert read.roles[name] == "attribute"


@pytest.mark.parametrize("cell", [lambda i: 9000 + i % 60, lambda i: f"K{i % 20}"])
def test_recurring_ids_under_an_unknown_name_are_pointed_out_and_not_modelled(upload, cell):
    file = table("Asiakas,from,to,time", cell, here, there, WHEN, rows=200)
    read = upload(file)
    assert read.roles["Asiakas"] == "ignored"
    assert "person=Asiakas" in read.notes


def test_a_sender_may_be_the_person(upload):
    read = upload(table("sender,receiver,time", here, there, WHEN), person="sender")
    assert (read.summary.people, read.dataset.layout.person_is_node) == (4, True)
    assert read.output.columns == ["sender", "receiver", "time"]
    copied = upload(table("user,sender,receiver,time", here, here, there, WHEN))
    assert copied.dataset.layout.person_is_node


def test_real_ids_are_not_kept(upload):
    ids = ["secret", "NULL", "other", "", "secret"]
    read = upload(table("card,from,to,time", ids.__getitem__, here, there, WHEN, rows=5))
    assert read.dataset.rows["person"].to_list() == [0, 1, 0]
    assert read.summary.skipped_rows == 2
    assert "secret" not in repr(read.summary)


def test_ids_that_a_spreadsheet_has_cut_short_are_refused(refusal):
    assert "cut off" in str(refusal(table("card,from,to,time", "6.03512E+15", here, there, WHEN)))


HEADERLESS = {
    "SNAP": (network(lambda i, a, b: f"{a} {b} {1082040961 + i}"), "source target time", True),
    "steps": (network(lambda i, a, b: f"{a}\t{b}\t{i // 9}"), "source target time", True),
    "by source": (network(lambda i, a, b: f"{i // 7} {b} {a * 77}"), "source target time", True),
    "long ids": (
        network(lambda i, a, b: f"{a + 214328887} {b + 214328887} {i}"),
        "source target time",
        True,
    ),
    "ratings": (
        network(lambda i, a, b: f"{a + 20},{b + 20},{i % 5},{1289241911.5 + i}"),
        "source target weight time",
        True,
    ),
    "KONECT": (
        "% sym positive\n% 60 8 8\n" + network(lambda i, a, b: f"{a} {b} 1 {i}"),
        "source target weight time",
        False,
    ),
    "SocioPatterns": (network(lambda i, a, b: f"{i * 20}\t{a}\t{b}"), "time source target", False),
    "classes": (
        network(lambda i, a, b: f"{1353303380 + i * 20} {a} {b} c{a % 2} c{b % 2}"),
        "time source target source_class target_class",
        False,
    ),
    "paper": (
        network(lambda i, a, b: f"{i // 6:.18e} {a:.18e} {b:.18e} {i % 6 / 7:.18e}"),
        "sample source target time",
        True,
    ),
}


@pytest.mark.parametrize("name", HEADERLESS)
def test_headerless_files_follow_their_conventions(upload, name):
    file, names, directed = HEADERLESS[name]
    read = upload(file)
    assert (read.output.columns, read.summary.directed) == (names.split(), directed)
    assert all(source.isdecimal() for source, _, _ in read.edges)
    assert upload(file, directed=not directed).summary.directed != directed


@pytest.mark.parametrize(
    ("line", "proposal"),
    [
        (lambda i, a, b: f"{i * 3 + 100} {a} {b}", ("1", "2", "0")),
        (lambda i, a, b: f"{500 + i % 9} {a} {b} {1082040961 + i}", ("1", "2", "3")),
    ],
)
def test_a_headerless_file_that_fits_no_convention_gets_a_call(upload, refusal, line, proposal):
    options = refusal(network(line)).options
    assert (options["source"], options["target"], options["time"]) == proposal
    assert upload(network(line), **options).summary.nodes == 8


def test_the_weights_of_a_konect_file_are_no_times(refusal):
    assert "not clear" in str(refusal("% asym positive\n" + network(lambda i, a, b: f"{a} {b} 2")))


def test_an_edge_table_of_gephi_says_whether_it_is_directed(upload):
    file = table("Source,Target,Type,Timestamp", here, there, "Undirected", WHEN)
    assert not upload(file).summary.directed


def test_whole_numbers_that_one_column_holds_as_floats_are_the_same_nodes(upload):
    read = upload("from,to,time\n1,2.0,1\n2,NA,2\n2,1.0,3\n")
    assert read.edges == [("1", "2", 1), ("2", "1", 3)]


def test_among_names_na_is_a_name(upload):
    read = upload("from,to,time\nNA,ZA,1\nZA,NA,2\n")
    assert (read.summary.edges, read.summary.nodes) == (2, 2)
    assert '"NA"' in read.notes


def test_a_name_is_one_node_however_its_accent_is_encoded(upload):
    assert upload("from,to,time\nCafé,Cafe\u0301,1\n").summary.self_loops == 1
