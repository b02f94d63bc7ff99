import gzip
import socket

import pytest

from benchmarks.harness.service import answer, eventually
from tests.service.data import TINY, city_trips, files, items, one_database, problem

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def leftovers(service):
    return files(service.home / "scratch") | files(service.home / "files" / "datasets")


def begin_upload(service, key, length, sent=b""):
    """A connection on which an upload has begun."""
    connection = socket.create_connection(("127.0.0.1", service.port))
    head = f"POST /v1/datasets HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {key}\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode() + sent)
    return connection


def test_an_upload_says_how_it_was_understood(city):
    trips = city_trips()
    assert (city["edges"], city["skipped_rows"]) == (len(trips), 0)
    assert (city["people"], city["nodes"]) == (trips["card_id"].n_unique(), 7)
    roles = {column["name"]: column["role"] for column in city["columns"]}
    assert (roles["card_id"], roles["origin"], roles["notes"]) == ("person", "source", "ignored")
    assert (city["listed_nodes"], city["nodes_public"]) == (7, False)


@pytest.mark.parametrize(
    "sent",
    [
        {"content": TINY, "headers": FORM},
        {"content": gzip.compress(TINY.encode()), "headers": FORM},
        {"content": [TINY[:30].encode(), TINY[30:].encode()]},
        {"files": {"file": ("tiny.csv", TINY)}},
    ],
    ids=["curl", "gzip", "chunked", "multipart"],
)
@one_database
def test_a_file_is_the_same_however_it_is_sent(idle, sent):
    response = idle.owner.post("/v1/datasets", **sent)
    dataset = answer(response, 201)
    assert (dataset["edges"], dataset["nodes"]) == (16, 3)
    assert answer(idle.owner.get(response.headers["location"]))["edges"] == 16


def test_a_dataset_takes_the_name_of_its_file_but_no_path(idle):
    sent = {"file": ("../../May trips@2.csv.gz", TINY)}
    assert answer(idle.owner.post("/v1/datasets", files=sent))["name"] == "May trips_2"


@pytest.mark.parametrize(
    ("sent", "status", "field", "hint"),
    [
        ({"content": TINY.replace("\n", ""), "headers": FORM}, 422, "file", "--data-binary"),
        ({"content": b""}, 422, "file", "empty"),
        ({"files": {"upload": TINY}}, 422, "upload", "field file"),
        ({"files": {"file": TINY}, "data": {"person": "0"}}, 422, "person", "in the query"),
        ({"files": [("file", TINY), ("file", TINY)]}, 422, "file", "several files"),
        ({"content": TINY, "params": {"source": "from_stop"}}, 422, "source", "from_stop"),
        ({"content": TINY, "params": {"epsilon": 1}}, 422, "epsilon", "train=true"),
        ({"content": TINY, "params": {"population": "a/b"}}, 422, "population", "letters"),
        ({"content": TINY * 30_000}, 413, None, "TGGAN_MAX_UPLOAD_BYTES"),
    ],
)
@one_database
def test_a_refused_upload_names_the_fix_and_leaves_nothing(idle, sent, status, field, hint):
    before = leftovers(idle)
    assert hint in problem(idle.owner.post("/v1/datasets", **sent), status, field)
    assert leftovers(idle) == before


@one_database
def test_a_multipart_body_that_is_cut_short_is_not_taken_as_a_shorter_file(idle):
    body = f'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n{TINY}'
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    response = idle.owner.post("/v1/datasets", content=body, headers=headers)
    assert "cut short" in problem(response, 400, "file")


@one_database
def test_a_body_of_unstated_length_is_limited_too(idle):
    pieces = (TINY.encode() * 1000 for _ in range(30))
    problem(idle.owner.post("/v1/datasets", content=pieces), 413)


def test_the_key_and_the_size_are_checked_before_the_body_arrives(idle):
    for key, length, status in [("wrong", 1000, b"401"), (idle.key, 10**12, b"413")]:
        with begin_upload(idle, key, length) as connection:
            assert connection.recv(100).split()[1] == status


def test_an_interrupted_upload_leaves_nothing(idle):
    before, datasets = leftovers(idle), items(idle.owner, "/v1/datasets")
    with begin_upload(idle, idle.key, 10_000, TINY.encode()):
        eventually(lambda: leftovers(idle) != before, "the upload to begin")
    eventually(lambda: leftovers(idle) == before, "the upload to be removed")
    assert items(idle.owner, "/v1/datasets") == datasets


def test_so_does_one_whose_sender_leaves_while_it_is_read(idle):
    def answered():
        return sum(record.get("method") == "POST" for record in idle.records())

    before, datasets = leftovers(idle), items(idle.owner, "/v1/datasets")
    with begin_upload(idle, idle.key, len(TINY), TINY[:-1].encode()) as connection:
        eventually(lambda: leftovers(idle) != before, "the upload to begin")
        posts = answered()
        connection.sendall(TINY[-1:].encode())
    eventually(lambda: answered() > posts, "the upload to end")
    assert (leftovers(idle), items(idle.owner, "/v1/datasets")) == (before, datasets)


@one_database
def test_attributes_may_be_repeated_or_separated_by_commas(idle):
    file = "source,target,time,mode,fare,line\na,b,1,bus,2,x\nb,c,2,tram,3,y\n"
    for attributes in ("mode,line", ["mode", "line"]):
        columns = idle.upload(file, attributes=attributes, dry_run=True)["columns"]
        assert [each["name"] for each in columns if each["role"] == "attribute"] == ["mode", "line"]


def test_a_key_has_only_so_many_uploads_under_way(idle):
    before = leftovers(idle)
    with begin_upload(idle, idle.key, 1000), begin_upload(idle, idle.key, 1000):
        eventually(lambda: len(leftovers(idle) - before) == 2, "both uploads to begin")
        assert "uploads" in problem(idle.owner.post("/v1/datasets", content=TINY), 429)
    eventually(lambda: idle.owner.post("/v1/datasets", content=TINY).is_success)


def test_a_dry_run_reads_the_file_and_stores_nothing(idle):
    before, events = leftovers(idle), items(idle.owner, "/v1/events")
    response = idle.owner.post("/v1/datasets?dry_run=true&train=true", content=TINY)
    tried = answer(response, 200)
    assert (tried["id"], tried["edges"], tried["learns_from"]) == (None, 16, "real_rows")
    assert (leftovers(idle), items(idle.owner, "/v1/events")) == (before, events)


@one_database
def test_a_refused_file_comes_with_its_columns_and_the_option_that_settles_it(idle):
    renamed = TINY.replace("source,target", "x,y")
    refusal = answer(idle.owner.post("/v1/datasets", content=renamed), 422)
    assert refusal["columns"] == ["x", "y", "time"]
    assert idle.upload(renamed, dry_run=True, **refusal["proposals"][0])["edges"] == 16


def test_deleting_a_dataset_removes_its_files(idle):
    before = leftovers(idle)
    path = idle.upload(TINY)["links"]["self"]
    assert leftovers(idle) > before
    answer(idle.owner.delete(path), 204)
    assert leftovers(idle) == before
    problem(idle.owner.get(path), 404)
    problem(idle.owner.put(f"{path}/nodes", content="node\na\n"), 404)


def test_no_row_of_a_deleted_dataset_stays_in_a_remembered_answer(idle):
    headers = {"Idempotency-Key": "forgotten"}
    first = answer(idle.owner.post("/v1/datasets", content=TINY, headers=headers))
    answer(idle.owner.delete(first["links"]["self"]), 204)
    again = idle.owner.post("/v1/datasets", content=TINY, headers=headers)
    assert answer(again)["id"] != first["id"]


def test_a_list_comes_in_pages_that_new_rows_do_not_shift(idle):
    made = [idle.upload(TINY)["id"] for _ in range(3)]
    first = answer(idle.owner.get("/v1/datasets?limit=2"))
    idle.upload(TINY)
    second = answer(idle.owner.get(first["next"]))
    assert [each["id"] for each in first["items"] + second["items"]][:3] == made[::-1]
    assert items(idle.owner, "/v1/datasets", limit=2) == items(idle.owner, "/v1/datasets")
