"""Several files as one dataset, and a budget for each year, on the page."""

import re

import polars as pl
from playwright.sync_api import expect

from tests.web.acting import MARKUP, assert_it_fits, choose, confirm, field, press, region


def test_files_are_added_and_removed(visit, city, tmp_path):
    trips = pl.read_csv(city.trips).head(900)
    trips[:300].write_csv(tmp_path / "a.csv")
    trips[200:600].write_csv(tmp_path / "b.csv")
    page = visit(width=360)
    page.locator("input[type=file]").set_input_files([tmp_path / "b.csv", tmp_path / "a.csv"])
    press(page, "Store and continue")
    files = region(page, "Files")
    expect(files.get_by_role("row")).to_have_count(3)
    choose(field(page, "More files"), "odd.csv", trips.drop("pass_type").write_csv())
    press(page, "Add the files")
    expect(files.get_by_role("alert")).to_contain_text(re.compile(r"odd\.csv: .*pass_type"))
    choose(field(page, "More files"), f"{MARKUP}.csv", trips[600:].write_csv())
    press(page, "Add the files")
    expect(files.get_by_role("row")).to_have_count(4)
    assert_it_fits(page)
    files.get_by_role("button", name="Remove", exact=True).first.click()
    confirm(page, "Remove")
    expect(files.get_by_role("row")).to_have_count(3)
    files.get_by_text("Remove a person").click()
    field(page, "Their id").fill(person := trips["card_id"][-1])
    press(page, "Remove the person")
    confirm(page, "Remove")
    expect(files).to_contain_text("Their rows are removed.")
    assert city.service.dataset("a")["edges"] == (trips[200:]["card_id"] != person).sum()
    page.get_by_role("link", name="Activity").click()
    expect(page.get_by_role("row", name="Dataset file removed").first).to_contain_text("File a")


def test_a_refusal_offers_a_budget_for_each_year_and_a_training_gets_its_dates(visit, city):
    page = visit(place=f"datasets/{city.dataset.id}")
    field(page, "Epsilon").fill("70")
    page.get_by_role("button", name="for each year").click()
    confirm(page, "Make it yearly")
    expect(region(page, "Train a model")).to_contain_text("needs its dates")
    expect(region(page, "Train a model")).to_contain_text("Fill in Start date and End date")
    field(page, "Epsilon").fill("1.5")
    field(page, "Start date").fill("2024-05-06")
    field(page, "End date").fill("2024-05-12")
    field(page, "Model name").fill("week")
    expect(region(page, "Train a model")).to_contain_text("use in 2024 from")
    with city.training_held():
        press(page, "Train")
        confirm(page, "Train")
        expect(page.get_by_role("heading", name="week@1")).to_be_visible()
        assert city.service.model("week")["dates"] == {"start": "2024-05-06", "end": "2024-05-12"}
        page.get_by_role("link", name="Activity").click()
        budget = region(page, "Privacy budget: default")
        expect(budget).to_contain_text("Budget for each year")
        expect(budget.get_by_role("progressbar", name="Used in 2024")).to_be_visible()
        expect(region(page, "Events")).to_contain_text("2024-05-06 to 2024-05-12")
        page.go_back()
        press(page, "Delete")
        expect(page.get_by_role("dialog")).to_contain_text("its privacy budget is freed")
        confirm(page, "Delete")
        expect(page.get_by_role("heading", name="Models")).to_be_visible()


def test_a_later_file_that_is_gone_or_refused_stores_nothing(visit, city, tmp_path):
    first, later = tmp_path / "a.csv", tmp_path / "b.csv"
    for path, name in ((first, "time"), (later, "colour")):
        path.write_text(f"source,target,{name}\nA,B,1\nB,C,2\n")
    page = visit()
    page.locator("input[type=file]").set_input_files([first, later])
    expect(region(page, "What was read")).to_be_visible()
    later = later.rename(tmp_path / "c.csv")
    page.reload()
    field(page, "Choose again").set_input_files([first, later])
    press(page, "Store and continue")
    expect(page.get_by_role("alert")).to_contain_text("c.csv: ")
    assert [dataset.id for dataset in city.service.datasets()] == [city.dataset.id]
