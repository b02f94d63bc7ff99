from concurrent.futures import ThreadPoolExecutor

import polars as pl

from benchmarks.harness.service import answer
from tests.service.data import city_trips, files, items, problem


def days(first, last):
    """The city has 6 to 12 May."""
    day = pl.col("started_at").cast(pl.String).str.slice(8, 2).cast(pl.Int8)
    return city_trips().filter(day.is_between(first, last))


def add(service, dataset, rows, **more):
    return service.owner.post(dataset["links"]["files"], content=rows.write_csv(), **more)


def stored(service, dataset):
    return files(service.home / "files" / "datasets" / dataset["id"])


def test_files_that_are_sent_at_once_are_each_added_once(idle):
    dataset = idle.upload(days(6, 8).write_csv())
    with ThreadPoolExecutor() as pool:
        for response in pool.map(
            lambda rows: add(idle, dataset, rows), [days(8, 10), days(10, 12)]
        ):
            answer(response, 201)
    dataset, before = answer(idle.owner.get(dataset["links"]["self"])), stored(idle, dataset)
    assert (dataset["edges"], dataset["people"]) == (
        len(days(6, 12)),
        days(6, 12)["card_id"].n_unique(),
    )
    assert sum(file["repeated_rows"] for file in dataset["files"]) == len(days(8, 8)) + len(
        days(10, 10)
    )

    assert "this file already" in problem(add(idle, dataset, days(6, 8)), 409)
    assert "every row" in problem(add(idle, dataset, days(7, 7)), 409)
    assert 'lacks "notes"' in problem(add(idle, dataset, days(7, 7).drop("notes")), 422)
    assert stored(idle, dataset) == before


def test_a_repeated_call_adds_its_file_once_and_a_file_in_training_stays(idle):
    dataset, key = idle.upload(days(6, 8).write_csv()), {"Idempotency-Key": "june"}
    first, second = (answer(add(idle, dataset, days(9, 9), headers=key), 201) for _ in range(2))
    assert first == second
    request = {"dataset_id": dataset["id"], "epsilon": None}
    model = answer(idle.owner.post("/v1/models", json=request))
    path = f"{dataset['links']['files']}/{first['files'][1]['id']}"
    assert "is training" in problem(idle.owner.delete(path), 409)
    answer(idle.owner.post(f"/v1/jobs/{model['job_id']}/cancel"))
    assert answer(idle.owner.delete(path))["edges"] == dataset["edges"]
    problem(idle.owner.delete(path), 404)
    only = f"{dataset['links']['files']}/{first['files'][0]['id']}"
    assert "only file" in problem(idle.owner.delete(only), 409)


def test_only_a_change_within_a_models_dates_ends_its_free_reuse(tggan):
    dataset = tggan.upload(days(6, 9).write_csv(), population="dated")
    dates = {"start": "2024-05-07", "end": "2024-05-08"}
    model = tggan.train(dataset, audit=True, **dates)
    assert model["dates"] == dates
    made = pl.read_csv(tggan.owner.get(model["links"]["edges"], params={"seed": 1}).content)
    assert set(made["started_at"].str.head(10)) <= {"2024-05-07", "2024-05-08", "2024-05-09"}
    assert "2024-05-07" in set(made["started_at"].str.head(10))

    def quote(**request):
        request = {"dataset_id": dataset["id"], "audit": True, "dry_run": True, **dates, **request}
        return tggan.owner.post("/v1/models", json=request)

    def is_free(**request):
        return answer(quote(**request))["privacy"]["reuses_tables"]

    def remove(person):
        return tggan.owner.post(dataset["links"]["removals"], json={"person": person})

    assert is_free()
    assert not is_free(end="2024-05-09")
    assert "No row lies" in problem(quote(start="2030-01-01", end=None), 422, "start")
    problem(quote(end="May"), 422, "end")
    answer(add(tggan, dataset, days(8, 12)), 201)  # repeats the 8th, and adds nothing to it
    within = set(days(7, 8)["card_id"])
    elsewhere = min(set(days(6, 6)["card_id"]) - within)
    left = answer(remove(elsewhere))
    assert left["edges"] == days(6, 12).filter(pl.col("card_id") != elsewhere).height
    assert is_free()
    problem(remove(elsewhere), 404, "person")
    answer(remove(min(within)))
    assert not is_free()
    assert len({path.parent for path in stored(tggan, dataset)}) == 3  # a description, two parts
    assert elsewhere not in str(items(tggan.owner, "/v1/events")) + tggan.log.read_text()
    report = answer(tggan.owner.post(model["links"]["report"], json={}))
    assert tggan.wait({"job_id": report["id"]})["status"] == "succeeded"
