import re

import polars as pl
import pytest
from playwright.sync_api import Error, expect

from tests.city import distributed_city
from tests.web.acting import MARKUP, assert_it_fits, confirm, drop, field, press, region, tab_to
from tggan.model.simulation.scooters import scooter_trips


@pytest.fixture
def spread(tmp_path, request):
    with distributed_city(tmp_path, request) as city:
        yield city


def test_a_file_becomes_a_download_on_postgres_celery_and_object_storage(spread, open_page):
    city = spread
    pl.read_csv(city.trips).head(4000).write_csv(city.trips)
    page = open_page(city, width=360)
    page.locator("input[type=file]").set_input_files(city.trips)
    expect(region(page, "What was read")).to_contain_text("4,000")
    assert list(city.service.datasets()) == []
    field(page, "Model pass_type").uncheck()
    press(page, "Check again")
    expect(page.get_by_role("row", name="pass_type")).to_contain_text("Ignored")
    assert_it_fits(page)
    press(page, "Store and continue")

    field(page, "Table of nodes").set_input_files(city.stops)
    page.get_by_label("Anyone may know").check()
    press(page, "Add the table")
    expect(page.get_by_text("It has 24 nodes and is public.")).to_be_visible()
    expect(page.get_by_text('It protects one person in column "card_id"')).to_be_visible()
    page.get_by_text("More options").click()
    field(page, "Max seconds").fill("2")
    assert_it_fits(page)
    press(page, "Train")
    expect(page.get_by_role("region", name="Training").get_by_role("progressbar")).to_be_visible()

    page.get_by_role("link", name="Read the full report").click()
    expect(page.frame_locator("iframe").get_by_text("Good for", exact=True)).to_be_visible()
    with page.expect_download() as saved:
        press(page, "Save as a file")
    assert "<svg" in saved.value.path().read_text()
    page.get_by_role("link", name="Back to the model").click()
    field(page, "New consumer key").fill("planning")
    press(page, "Release")
    expect(page.get_by_text("Released to planning.")).to_be_visible()
    assert_it_fits(page)

    consumer = open_page(city, field(page, "The new key").inner_text())
    consumer.get_by_role("link", name="trips@1").click()
    expect(consumer.get_by_role("img", name="Largest flows")).to_be_visible()
    with consumer.expect_download() as saved:
        press(consumer, "Download")
    expect(consumer.get_by_text("The whole file was sent")).to_be_visible()
    trips = pl.read_csv(saved.value.path())
    assert trips.columns == ["card_id", "origin", "destination", "started_at", "ended_at"]
    assert city.service.model("trips")["epsilon"] == 3

    press(page, "Withdraw")
    confirm(page, "Withdraw")
    expect(page.get_by_text("Released to planning.")).to_be_hidden()
    press(consumer, "Preview")
    expect(consumer.get_by_role("alert")).to_have_text("This model is no longer shared with you.")


def test_a_consumer_downloads_with_the_keyboard_alone(visit, city):
    key = city.service.create_key("planning")["key"]
    statement = city.model.release("planning")
    page = visit(key, width=360)
    tab_to(page, page.get_by_role("link", name=city.model.reference))
    page.keyboard.press("Enter")
    expect(page.get_by_text(statement["summary"])).to_be_visible()
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Models", "Forecasters"]
    )
    expect(page.get_by_role("region", name="Report")).to_have_count(0)

    for label in ("First date", "Last date"):
        tab_to(page, field(page, label))
        page.keyboard.type("03032025")
    tab_to(page, field(page, "Format"))
    page.keyboard.type("P")
    tab_to(page, page.get_by_role("button", name="Download"))
    with page.expect_download() as saved:
        page.keyboard.press("Enter")

    trips = pl.read_parquet(saved.value.path())
    assert set(trips["started_at"].dt.to_string("%F")) == {"2025-03-03"}
    assert saved.value.suggested_filename.endswith(".parquet")
    assert key not in saved.value.url
    assert page.context.cookies() == []
    expect(page.get_by_text("no season or holiday")).to_be_visible()
    assert_it_fits(page)


def test_a_refused_download_says_why_and_a_preview_obeys_the_conditions(visit, city):
    page = visit(place=f"models/{city.model.id}")
    field(page, "First date").fill("2030-01-01")
    press(page, "Download")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.locator("[aria-invalid]")).to_have_count(1)

    field(page, "Last date").fill("2030-01-01")
    page.get_by_text("More options").click()
    field(page, "Samples").fill("2.5")
    expect(page.locator("input:invalid")).to_have_attribute("name", "samples")
    field(region(page, "Synthetic data"), "pass_type").select_option("student")
    press(page, "Preview")
    expect(page.get_by_role("cell", name="student")).to_have_count(8)


def test_an_unclear_file_is_settled_with_menus_and_its_names_stay_text(visit, city):
    page = visit()
    rows = "".join(f"{MARKUP},stop {n % 3},03/04/2016 08:{n:02}\n" for n in range(30))
    drop(page, "odd.csv", f"{MARKUP},hacia,cuando\n{rows}")
    expect(page.get_by_role("alert")).to_be_visible()
    for role, column in {"Source": MARKUP, "Target": "hacia", "Time": "cuando"}.items():
        field(page, role).select_option(column)
    press(page, "Check again")
    press(page, "3 April 2016")
    expect(page.get_by_text("2016-04-03 to 2016-04-03")).to_be_visible()
    expect(page.get_by_role("columnheader", name=MARKUP)).to_be_visible()
    field(page, "Dataset name").fill(MARKUP)
    press(page, "Store and continue")

    expect(page.get_by_role("heading", name=MARKUP, level=1)).to_be_visible()
    assert page.locator("main img").count() == 0
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.createElement('p').innerHTML = '<b>'")
    assert city.service.dataset(MARKUP)["options"]["day_first"] is True
    press(page, "Delete")
    page.get_by_role("dialog").press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert len(list(city.service.datasets())) == 2
    press(page, "Delete")
    confirm(page, "Delete")
    expect(page.get_by_role("heading", name="Datasets")).to_be_visible()
    assert len(list(city.service.datasets())) == 1


def test_a_key_works_until_it_is_revoked(visit, city):
    page = visit(place="keys")
    field(page, "Name").fill(MARKUP)
    press(page, "Make key")
    guest = visit(field(page, "The new key").inner_text())
    expect(guest.get_by_text("No models yet")).to_be_visible()
    guest.goto(f"{city.url}/#/datasets")
    expect(guest.get_by_role("alert")).to_have_text("This is for owners only.")

    press(page, "Revoke")
    confirm(page, "Revoke")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_hidden()
    guest.get_by_role("link", name="Forecasters").click()
    expect(guest.get_by_role("alert")).to_contain_text("revoked")
    expect(guest.get_by_role("heading", name="Sign in")).to_be_visible()

    page.get_by_role("link", name="Activity").click()
    expect(region(page, "Events")).to_contain_text("Key revoked")
    press(page, "Sign out")
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_forecaster_is_trained_and_read(visit, city):
    page = visit(place="forecasters", width=360)
    page.get_by_text("More options").click()
    field(page, "Dimensions").fill("4")
    field(page, "Max seconds").fill("1")
    press(page, "Train")
    expect(page.get_by_role("row", name="Decayed counts")).to_be_visible()

    field(page, "From one node").fill("Birch Park")
    press(page, "Show links")
    expect(page.locator(".rows td:first-child")).to_have_text(["Birch Park"] * 10)
    with page.expect_download() as saved:
        press(page, "Download")
    assert pl.read_csv(saved.value.path()).shape == (24, 5)
    last = field(page, "Snapshot").locator("option").first
    ending = f"-snapshot-{last.get_attribute('value')}-{last.inner_text()[:10]}"
    assert ending in saved.value.suggested_filename
    field(page, "Links in the file").fill("15")
    with page.expect_download() as saved:
        press(page, "Download links")
    assert pl.read_csv(saved.value.path())["source"].to_list() == ["Birch Park"] * 15
    expect(page.get_by_text("Real rows of city")).to_be_visible()
    acts = [event["action"].removeprefix("forecaster.") for event in city.service.events()]
    assert acts[:5] == ["downloaded"] * 2 + ["previewed"] * 2 + ["training_requested"]
    assert_it_fits(page)


def test_a_forecaster_of_events_shows_its_ranks_and_no_embeddings(visit, city):
    edges = pl.DataFrame({"source": list("abab"), "target": list("bcbc"), "time": range(4)})
    forecaster = city.service.upload(edges).forecast(variant="events", steps=2).wait()
    page = visit(place=f"forecasters/{forecaster.id}")
    expect(page.get_by_role("row", name="Edge bank 1.000")).to_be_visible()
    expect(page.get_by_role("button", name="Download links")).to_be_visible()
    expect(page.get_by_text("Embeddings")).to_have_count(0)


def test_the_page_needs_no_key_and_serves_only_its_own_files(city):
    page = city.anonymous.get("/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert city.anonymous.get("/web/%2e%2e/__init__.py").status_code == 404


def test_coordinates_under_any_names_become_a_private_model_with_a_map(visit, city, consumer):
    names = {"a": "start_lat", "b": "end_lat", "c": "start_lon", "d": "end_lon", "e": "start_time"}
    page = visit()
    drop(page, "scooters.csv", scooter_trips(400).select(**names).write_csv())
    menus = {"Source": "a", "Source longitude": "c", "Target": "b", "Target longitude": "d"}
    for label, column in {**menus, "Time": "e"}.items():
        field(page, label).select_option(column)
    press(page, "Check again")
    expect(region(page, "What was read")).to_contain_text("Coordinates are personal")
    expect(field(page, "Target longitude")).to_have_value("d")
    press(page, "Store and continue")
    expect(page.get_by_label("Private stand-ins")).to_be_checked()
    expect(region(page, "Train a model")).to_contain_text("once you confirm")
    options = city.service.dataset("scooters")["options"]
    assert (options["source"], options["target"], options["time"]) == ("a,c", "b,d", "e")

    press(page, "Train")
    field(page, "planning").check()
    press(page, "Release")
    assert city.service.model("scooters")["released_to"] == []
    page.get_by_label("I confirm that it protects only one row").check()
    press(page, "Release")
    expect(page.get_by_text("Released to planning.")).to_be_visible()
    guest = visit(consumer, f"models/{city.service.model('scooters').id}")
    counts = region(guest, "Counts with error bars")
    expect(counts.get_by_role("img", name="Largest flows")).to_contain_text(" km")
    expect(counts.get_by_role("cell").first).to_have_text(re.compile(r"47\.\d{3}, 8\.\d{3}"))


def test_a_period_of_plain_times_is_shown_with_few_decimals(visit):
    page = visit()
    rows = "".join(f"A,B,{n / 30}\n" for n in range(1, 30))
    drop(page, "plain.csv", f"source,target,time\n{rows}")
    expect(page.get_by_text("0.03333 to 0.9666", exact=True)).to_be_visible()
