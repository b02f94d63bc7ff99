import pytest

from tggan.model.errors import InputError
from tggan.model.reading import read_nodes
from tggan.model.simulation.city import simulate_city
from tggan.model.time.windows import cut

TAPS = """card,stop,time
ann,B,2024-05-06 09:00
bob,C,2024-05-06 08:30
ann,A,2024-05-06 08:00
ann,B,2024-05-06 17:00
ann,A,2024-05-06 18:00
ann,C,2024-05-07 08:00
"""


@pytest.fixture(scope="module")
def city():
    return simulate_city(people=60, days=5).write_csv()


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({}, "person"),
        ({"window": "1w", "day_starts": "04:00"}, "person"),
        ({"person": "none"}, "graph"),
        ({"person": "none", "sample": "card_id"}, "sample"),
        ({"sample": "pass_type"}, "sample"),
    ],
)
def test_the_count_of_samples_is_that_which_training_sees(upload, city, options, shape):
    read = upload(city, **options)
    assert read.summary.shape == shape
    assert read.summary.samples == len(cut(read.dataset).lengths)
    assert upload(city, **options | {"window": read.summary.window}).summary == read.summary


def test_self_loops_and_duplicates_are_counted_and_kept(upload):
    file = "from,to,time\nA,B,1\nA,B,1\nB,A,1\nC,C,2\n"
    summary = upload(file).summary
    assert (summary.edges, summary.self_loops, summary.duplicates) == (4, 1, 1)
    assert upload(file, directed=False).summary.duplicates == 2


def test_taps_become_trips_between_consecutive_places_within_a_window(upload):
    read = upload(TAPS)
    assert read.output.columns == ["card", "source_stop", "target_stop", "time"]
    assert read.output.rows() == [
        (0, "A", "B", "2024-05-06 08:00"),
        (0, "B", "A", "2024-05-06 17:00"),
    ]
    assert upload(TAPS, window="1w").summary.edges == 3


def test_taps_need_a_person_and_two_places(upload, refusal):
    assert refusal(TAPS, place="stop", person="none").field == "person"
    assert refusal(TAPS, window="1h").field == "window"
    headerless = TAPS.partition("\n")[2]
    assert upload(headerless, person="0", place="1", time="2").edges == upload(TAPS).edges


@pytest.mark.parametrize(
    "table",
    [
        "Name;Code;Lat\nOld;007;1\nMain, North;007;52,520\nPark;8;52,530\nUnused;9;\n",
        '{"links": [{"a": 1}], "nodes": [{"Name": "Main, North", "id": "007", "Lat": 52.52},'
        '{"Name": "Park", "id": 8, "Lat": 52.53}, {"Name": "Unused", "id": 9}]}',
    ],
)
def test_the_table_of_nodes_is_matched_by_its_values(upload, save, table):
    dataset = upload("from,to,time\n007,8,1\n").dataset
    dataset = read_nodes(save(table), dataset, public=True)
    assert dataset.nodes_public
    assert dataset.nodes.to_dict(as_series=False) == {
        "node": ["007", "8", "9"],
        "Name": ["Main, North", "Park", "Unused"],
        "Lat": [52.52, 52.53, None],
    }


@pytest.mark.parametrize("header", ["", "stop\n"])
def test_a_bare_list_of_nodes_will_do(upload, save, header):
    dataset = upload("from,to,time\nMain St,Old Park,1\n").dataset
    nodes = read_nodes(save(header + "Main St\nOld Park\nFar End\n"), dataset).nodes
    assert nodes.rows() == [("Main St",), ("Old Park",), ("Far End",)]


def test_a_table_of_other_nodes_is_refused(upload, save):
    dataset = upload("from,to,time\n007,008,1\n").dataset
    with pytest.raises(InputError, match='such as "007"'):
        read_nodes(save("id,lat\n7,1.5\n8,2.5\n"), dataset)
