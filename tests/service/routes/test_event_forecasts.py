from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import polars as pl
import pytest

from benchmarks.harness.service import answer
from tests.service.data import ODD_NODES, TINY, files, items, messages_csv, problem, table

PATH = "/v1/forecasters"
HEAD = "source,target,time\n"
NOON = "2024-04-01 12:00:00"


def train(tggan, **request):
    request = {"variant": "events", "steps": 40, **request}
    forecaster = answer(tggan.owner.post(PATH, json=request), 202)
    job = tggan.wait(forecaster)
    assert job["status"] == "succeeded", job["error"]
    return answer(tggan.owner.get(forecaster["links"]["self"]))


@pytest.fixture(scope="session")
def events(tggan):
    return train(tggan, dataset_id=tggan.upload(messages_csv())["id"])


def scores(client, forecaster, rows):
    scored = answer(client.post(forecaster["links"]["scores"], content=HEAD + rows))
    return [row["score"] for row in scored]


def add(client, forecaster, rows, **headers):
    return answer(client.post(forecaster["links"]["edges"], content=HEAD + rows, headers=headers))


def test_rows_come_back_in_order_with_a_score_even_for_strangers_and_loops(owner, events):
    rows = pl.DataFrame(
        {
            "note": [3, 1, 1],
            "time": NOON,
            "target": ["007", "new", "=1+1"],
            "source": ["-12", "new", "=1+1"],
        }
    )
    path, body = events["links"]["scores"], rows.write_csv()
    parquet = pl.read_parquet(
        BytesIO(owner.post(path, content=body, params={"format": "parquet"}).content)
    )
    assert parquet.drop("score").equals(rows)
    assert parquet["score"].is_between(0, 1, "none").all()
    csv = table(owner.post(path, files={"file": body}, headers={"Accept": "text/csv"}))
    assert csv["score"].cast(float).equals(parquet["score"])
    assert "=1+1" not in csv["target"]


def test_no_score_depends_on_an_edge_at_or_after_its_time(owner, events):
    pairs = [
        f"{source},{target}" for source in ("007", "joiner") for target in (*ODD_NODES, "joiner")
    ]
    asked = "".join(f"{pair},{time}\n" for time in (NOON, "2024-04-01 12:00:01") for pair in pairs)
    before = scores(owner, events, asked)
    add(owner, events, f"007,joiner,{NOON}\njoiner,-12,{NOON}\n-12,007,2024-04-02 00:00:00\n")
    after = scores(owner, events, asked)
    assert after[: len(pairs)] == before[: len(pairs)]
    assert all(
        old != new for old, new in zip(before[len(pairs) :], after[len(pairs) :], strict=True)
    )


def test_each_file_is_added_once_even_if_several_come_together_or_again(tggan, owner, events):
    known, folder = (
        answer(owner.get(events["links"]["self"]))["summary"],
        tggan.home / "files/forecasters" / events["id"],
    )
    stored = len(files(folder))

    def send(number):
        return add(
            owner,
            events,
            f"007,n{number},2024-05-01 00:00:00\n",
            **{"Idempotency-Key": f"{events['id']}-{number}"},
        )

    with ThreadPoolExecutor() as pool:
        list(pool.map(send, [0, 1, 2, 0]))
    problem(owner.post(events["links"]["edges"], content=HEAD + "a,b,7\n"), 422)
    grown = {
        "edges": known["edges"] + 3,
        "nodes": known["nodes"] + 3,
        "last": "2024-05-01T00:00:00",
    }
    assert answer(owner.get(events["links"]["self"]))["summary"] == known | grown
    assert len(files(folder)) == stored
    logged = items(owner, "/v1/events", action="forecaster.edges_added", subject=events["id"])
    assert [event["details"]["edges"] for event in logged[:3]] == [1, 1, 1]
    links = answer(owner.get(events["links"]["links"], params={"node": "007"}))["links"]
    assert {"n0", "n1", "n2"} < {link["target"] for link in links}


def test_nobody_adds_edges_to_a_forecaster_that_consumers_can_read(
    tggan, owner, consumer, private_model, events
):
    shared = train(tggan, model_id=private_model["id"])
    path, row = f"{PATH}/{shared['id']}/edges", f"a,b,{NOON}\n"
    assert "edges" not in shared["links"]
    assert "made from a model" in problem(owner.post(path, content=HEAD + row), 409)
    problem(consumer.post(path, content=HEAD + row), 403)
    problem(consumer.post(events["links"]["edges"], content=HEAD + row), 403)
    problem(consumer.post(events["links"]["scores"], content=HEAD + row), 404)
    assert len(scores(consumer, shared, row)) == 1
    assert answer(owner.get(shared["links"]["self"])) == shared
    answer(owner.delete(shared["links"]["self"]), 204)


def test_a_call_that_the_variant_lacks_names_the_one_that_has_it(idle, owner, events):
    for part in ("embeddings", "snapshots"):
        assert "hybrid" in problem(owner.get(f"{PATH}/{events['id']}/{part}"), 422)
    dataset = idle.upload(TINY)
    request = {"dataset_id": dataset["id"], "variant": "events"}
    problem(idle.owner.post(PATH, json=request | {"window": "2"}), 422, "window")
    for variant, message in {"hybrid": "variant=events", "events": "still training"}.items():
        made = answer(idle.owner.post(PATH, json=request | {"variant": variant}))
        for part in ("scores", "edges"):
            assert message in problem(
                idle.owner.post(f"{PATH}/{made['id']}/{part}", content=TINY), 409
            )
    answer(idle.owner.delete(dataset["links"]["self"]), 204)
