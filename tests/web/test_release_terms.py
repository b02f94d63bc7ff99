"""The questions that the page asks before a table becomes public, or a model is released."""

import polars as pl
from playwright.sync_api import expect

from tests.web.acting import field, press

QUICK = {"max_steps": 2}


def test_a_table_is_shown_before_it_is_public_and_a_drivers_model_is_confirmed(visit, city):
    drivers = pl.read_csv(city.trips).rename({"card_id": "driver_id"}).head(3000)
    dataset = city.service.upload(drivers, name="taxis", population="taxis")
    page = visit(place=f"datasets/{dataset.id}")
    expect(page.get_by_text("Passengers are not covered.")).to_be_visible()
    nodes = page.get_by_role("region", name="Nodes")
    page.get_by_label("Anyone may know").check()
    field(page, "Table of nodes").set_input_files(city.trips)
    expect(nodes).to_contain_text("looks like trips")
    field(page, "Table of nodes").set_input_files(city.stops)
    expect(nodes.get_by_role("columnheader", name="lat")).to_be_visible()
    assert dataset.refresh()["listed_nodes"] is None
    press(page, "Add the table")
    expect(nodes).to_contain_text("Consumers get these columns")

    model = dataset.train(options=QUICK)
    press(page, "Remove the table")
    page.get_by_role("dialog").get_by_role("button", name="Remove the table").click()
    expect(nodes.get_by_role("columnheader")).to_have_count(0)
    assert dataset.refresh()["listed_nodes"] is None

    page.goto(f"{city.url}/#/models/{model.wait().id}")
    field(page, "New consumer key").fill("planning")
    page.get_by_label('protects only one driver in column "driver_id"').check()
    press(page, "Release")
    expect(page.get_by_text("Released to planning.")).to_be_visible()
    assert model.statement()["unit"] == "vehicle"


def test_the_owner_is_asked_whether_the_nodes_are_people(visit, city):
    edges = pl.DataFrame({"source": [1, 2] * 9, "target": [2, 3] * 9, "time": range(18)})
    model = city.service.upload(edges, population="graph").train(options=QUICK).wait()
    page = visit(place=f"models/{model.id}")
    question = page.get_by_role("group", name="Are its nodes people")
    field(page, "New consumer key").fill("planning")
    question.get_by_label("Yes").check()
    press(page, "Release")
    expect(page.get_by_text("stays with its owners")).to_be_visible()
    assert model.refresh()["released_to"] == []
    question.get_by_label("No. This data").check()
    press(page, "Release")
    expect(page.get_by_text("Released to planning.")).to_be_visible()
    page.goto(f"{city.url}/#/activity")
    expect(page.get_by_text(f"released {model.reference} without privacy")).to_be_visible()
