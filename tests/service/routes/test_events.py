from benchmarks.harness.service import answer
from tests.service.data import TINY, items, problem


def test_events_are_found_by_name_and_keep_it_after_a_deletion(idle):
    dataset = idle.upload(TINY, name="100% Mäy")
    request = {"dataset_id": dataset["id"], "name": "logged"}
    model = answer(idle.owner.post("/v1/models", json=request))
    answer(idle.owner.post(f"{model['links']['job']}/cancel"))
    for made in (model, dataset):
        answer(idle.owner.delete(made["links"]["self"]), 204)

    events = items(idle.owner, "/v1/events", name="LOGGED@1")
    acts = ["model.deleted", "job.cancelled", "model.training_requested"]
    assert [event["action"] for event in events] == acts
    assert events[-1]["names"] == {model["id"]: "logged@1", dataset["id"]: "100% Mäy"}
    assert len(items(idle.owner, "/v1/events", name="0% mäy")) == 3
    assert items(idle.owner, "/v1/events", name="logged@2") == []
    assert items(idle.owner, "/v1/events", name="l%d") == []


def test_only_a_small_request_is_logged_as_a_preview_and_a_head_not_at_all(owner, private_model):
    links = private_model["links"]
    for size in ({}, {"samples": 11}, {"scale": 1}):
        refusal = owner.get(links["edges"], params={"preview": True, **size})
        assert "at most 10" in problem(refusal, 422)
    assert owner.get(links["edges"], params={"preview": True, "samples": 1}).is_success
    assert owner.head(links["nodes"]).is_success
    newest = answer(owner.get("/v1/events", params={"subject": private_model["id"]}))["items"][0]
    assert newest["action"] == "model.previewed"
