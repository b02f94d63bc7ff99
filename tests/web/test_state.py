"""The page shows what holds now, and does no more than it says."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from playwright.sync_api import expect

from benchmarks.harness.service import Tggan, eventually
from tests.stores import expire
from tests.web.acting import confirm, field, press, region
from tggan.client import ProblemError

GONE = "This model is no longer shared with you"
QUICK = {"dimensions": 4, "variant": "ae", "steps": 2}


def test_access_that_another_owner_removed_does_not_come_back(visit, city):
    for name in ("first", "second", "third"):
        city.service.create_key(name)
    city.model.release(["first", "second"], replaces=[])
    page = visit(place=f"models/{city.model.id}")
    field(page, "third").check()
    city.model.release("first", replaces=["second", "first"])
    press(page, "Update the release")
    expect(page.get_by_role("alert")).to_contain_text('now released to "first"')
    assert city.model.refresh()["released_to"] == ["first"]
    press(page, "Update the release")
    expect(page.get_by_text("Released to first, third.")).to_be_visible()

    city.model.withdraw()
    field(page, "New consumer key").fill("fourth")
    press(page, "Update the release")
    expect(page.get_by_role("alert")).to_contain_text("now not released")
    press(page, "Release")
    expect(page.get_by_text("Released to fourth.")).to_be_visible()
    with pytest.raises(ProblemError, match="has changed"):
        city.model.release("first", replaces=[])


def test_a_change_of_the_budget_does_not_undo_another_owners(visit, city):
    city.service.set_budget(50, per="year")
    page = visit(place="activity")
    budget = region(page, "Privacy budget: default")
    budget.get_by_text("Change the budget").click()
    field(budget, "Budget").fill("55")
    city.service.set_budget(50, per="lifetime")
    press(budget, "Set the budget")
    expect(region(page, "Events")).to_contain_text("From 50 to 55")
    assert city.service.ledger()["per"] == "lifetime"


def test_the_page_waits_when_its_key_calls_too_often(open_page, tmp_path):
    settings = {"train_workers": 0, "generate_workers": 0, "max_calls_per_second": 1}
    with Tggan(tmp_path / "home", **settings) as slow:
        page = open_page(slow, place="activity")
        expect(page.get_by_text("What the privacy budget was spent on")).to_be_visible()
        page.goto(f"{slow.url}/#/keys")
        expect(page.get_by_role("cell", name="owner").first).to_be_visible()
        assert 429 in {record.get("status") for record in slow.records()}


def test_an_expired_key_says_so_and_blocks_no_release(visit, city):
    city.service.create_key("lasting")
    brief = city.service.create_key("brief", expires=datetime.now(UTC) + timedelta(days=1))
    city.model.release(["brief", "lasting"])
    page = visit(place="models", width=360)
    expire(city, brief["id"])
    assert city.model.refresh()["released_to"] == ["lasting"]
    page.get_by_role("link", name="Keys").click()
    expect(page.get_by_role("row", name="brief")).to_contain_text("Expired")
    assert page.locator(".scroll").evaluate("list => list.scrollWidth <= list.clientWidth")
    page.goto(f"{city.url}/#/models/{city.model.id}")
    field(page, "New consumer key").fill("next")
    press(page, "Update the release")
    expect(page.get_by_text("Released to lasting, next.")).to_be_visible()


def test_deleting_waits_for_the_report_and_names_the_forecasters_that_go_too(visit, city):
    rows = [(f"s{n % 3}", f"s{n % 4}", n) for n in range(40)]
    dataset = city.service.upload(pl.DataFrame(rows, ["source", "target", "time"], orient="row"))
    page = visit(place=f"datasets/{dataset.id}")
    press(page, "Delete")
    with city.training_held():
        model = dataset.train(name="brief", options={"max_steps": 1})
        ahead = city.dataset.train(name="slow", engine="adversarial")  # of the report
    model.wait()
    with page.expect_request(lambda request: request.method == "DELETE"):
        confirm(page, "Delete")
    assert city.owner.get(model["links"]["report"]).status_code == 409
    ahead.job().cancel()
    expect(page.get_by_role("heading", name="Datasets")).to_be_visible()
    assert model.refresh()["dataset_id"] is None
    assert model.report()["verdict"]["summary"]

    with city.training_held():
        model.forecast(name="next week")
        page.goto(f"{city.url}/#/models/{model.id}")
        press(page, "Delete")
        expect(page.get_by_role("dialog")).to_contain_text("deleted too: next week.")
        confirm(page, "Delete")
        expect(page.get_by_role("heading", name="Models")).to_be_visible()
    page.get_by_role("link", name="Activity").click()
    row = page.get_by_role("row", name="Forecaster deleted").first
    expect(row).to_contain_text(f"next weekWith {model.reference}")


def test_the_report_stays_while_a_test_is_added_and_if_that_is_stopped(visit, city):
    summary = city.model.report()["verdict"]["summary"]
    page = visit(place=f"models/{city.model.id}")
    report = region(page, "Report")
    with city.training_held():
        press(page, "Add a test of link forecasts")
        expect(report.get_by_role("progressbar")).to_be_visible()
        expect(report).to_contain_text(summary)
        press(page, "Cancel job")
        confirm(page, "Cancel job")
        expect(report.get_by_role("alert")).to_contain_text("The new report was cancelled.")
    expect(report).to_contain_text(summary)
    expect(report.get_by_role("button", name="Add a test")).to_be_visible()
    page.get_by_role("link", name="Its dataset").click()
    page.get_by_role("link", name=city.model.reference).click()
    expect(report).to_contain_text(summary)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_failed_training_is_tried_again_and_a_failed_test_leaves_the_report(visit, city):
    edges = pl.DataFrame({"source": [1, 2] * 9, "target": [2, 3] * 9, "time": range(18)})
    dataset = city.service.upload(edges.with_columns(sample=pl.col("time") % 2))
    failing = dataset.train(name="gap", engine="ties", start="3", max_seconds=0.2)
    page = visit(place=f"models/{failing.id}")
    expect(page.get_by_role("alert")).to_contain_text("The training failed.")
    expect(page.get_by_role("alert")).to_contain_text("Choose “auto” under Engine.")
    expect(page.get_by_text("It goes on")).to_be_hidden()
    expect(field(page, "Start time")).to_have_value("3")
    field(page, "Engine").select_option("auto")
    press(page, "Train")
    press(page, "Add a test of link forecasts")
    report = region(page, "Report")
    expect(report.get_by_role("alert")).to_contain_text("The new report failed.")
    expect(report).to_contain_text(city.service.model("gap@2").report()["verdict"]["summary"])


def test_a_consumer_sees_a_forecaster_stop_finish_and_be_withdrawn(visit, city, consumer):
    with city.training_held():
        stopped = city.model.forecast(name="next day", **QUICK)
        guest = visit(consumer, f"forecasters/{stopped.id}")
        expect(region(guest, "Training")).to_be_visible()
        stopped.job().cancel()
        expect(guest.get_by_role("alert")).to_contain_text("The training was cancelled.")
        guest.get_by_role("link", name="Forecasters").click()
        owner = visit(place=f"forecasters/{stopped.id}")
        press(owner, "Train")
        expect(guest.get_by_role("row", name="Waiting")).to_contain_text(city.model.reference)
        guest.get_by_role("row", name="Waiting").get_by_role("link", name="next day").click()
        expect(region(guest, "Training")).to_be_visible()
    expect(region(guest, "Embeddings")).to_contain_text("4 numbers for each node")

    city.model.withdraw()
    press(guest, "Download")
    expect(guest.get_by_role("alert")).to_contain_text(GONE)
    guest.get_by_role("link", name=city.model.reference).click()
    expect(guest.get_by_role("alert")).to_have_text(f"{GONE}.")


def test_cancelling_after_the_measurement_says_that_the_budget_stays_spent(visit, city):
    model = city.dataset.train(name="slow", epsilon=2.5, engine="adversarial")
    eventually(lambda: city.service.ledger()["charges"][-1]["state"] != "reserved")
    with city.training_held():
        page = visit(place=f"models/{model.id}")
        press(page, "Cancel job")
        expect(page.get_by_role("dialog")).to_contain_text("stays spent")
        confirm(page, "Cancel job")
        expect(page.get_by_role("alert")).to_contain_text("stays spent")


def test_a_failed_forecaster_says_why_and_offers_its_settings(visit, city):
    failing = city.dataset.forecast(window="52w")
    page = visit(place=f"forecasters/{failing.id}")
    expect(page.get_by_role("alert")).to_contain_text("The training failed.")
    expect(page.get_by_role("alert")).to_contain_text("Give a shorter window.")
    expect(field(page, "Window")).to_have_value("52w")
    expect(page.get_by_text("It goes on")).to_be_hidden()


def test_a_download_that_is_broken_off_says_so(visit, city, consumer):
    page = visit(consumer, f"models/{city.model.id}")
    page.get_by_text("More options").click()
    field(page, "Scale").fill("5000")
    with page.expect_download() as saved:
        press(page, "Download")
    saved.value.cancel()
    expect(page.get_by_role("alert")).to_contain_text("The browser cancelled it")

    with page.expect_download() as saved:
        press(page, "Download")
    expect(page.get_by_text("The download has started.")).to_be_visible()
    city.model.withdraw()
    expect(page.get_by_role("alert")).to_contain_text("The download was broken off")
    expect(page.get_by_text("The download has started.")).to_be_hidden()
    assert saved.value.failure()
