"""Messages, the log and the report can be read by a person at the page."""

import ast
import re
from pathlib import Path

from playwright.sync_api import expect
from scipy.spatial.distance import pdist

from tests.web.acting import assert_it_fits, confirm, drop, field, press, region

FOR_PROGRAMS = re.compile(
    r"/v1/|curl|\b[a-z_]+=\S|to the call|\": (null|true)|Leave [a-z]{3,} out"
    r"|\(add \w+\)|add it as|add attributes|to by\b"
)
EXPLAIN = "async (all) => all.map((await import('/web/messages.js')).explain)"


def refusals_in(folder):
    """Each text that is given to an error or to a table's notes, with X for its variable parts."""

    def spelled(node):
        if isinstance(node, ast.JoinedStr):
            return "".join(map(spelled, node.values))
        if isinstance(node, ast.Constant):
            return str(node.value)
        return "person=X" if ast.unparse(node).startswith("{call(") else "X"

    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            called = ast.unparse(node.func) if isinstance(node, ast.Call) and node.args else ""
            if called.endswith(("Error", "refusal", "notes.append", "unsettled.append")):
                yield spelled(node.args[0])


def test_no_refusal_of_a_file_or_a_training_speaks_of_calls(visit):
    model = Path(__file__).parents[2] / "model"
    messages = [text for text in refusals_in(model) if FOR_PROGRAMS.search(text)]
    page = visit()
    shown = page.evaluate(EXPLAIN, messages)
    assert len(messages) > 20
    assert [text for text in shown if not text or FOR_PROGRAMS.search(text)] == []
    quoting = 'Column "a=b. curl /v1/" is odd. Add person=card%20id&end_time=none to the call.'
    assert page.evaluate(EXPLAIN, [quoting]) == [
        'Column "a=b. curl /v1/" is odd. Choose “card id” under Person and “None” under End time.'
    ]

    drop(page, "ragged.csv", "source,target,time\n" + "a,b,1\nb,c,2\n" * 20 + "a,b,soon\n")
    expect(page.get_by_role("alert")).to_contain_text("choose “Yes” under Skip bad rows")
    expect(field(page, "Skip bad rows")).to_be_visible()


def test_a_budget_that_is_too_small_is_raised_with_a_button(visit, city):
    page = visit(place=f"datasets/{city.dataset.id}")
    field(page, "Epsilon").fill("70")
    raising = page.get_by_role("button", name="Raise the budget to")
    needed = int(raising.inner_text().split()[-1])
    expect(region(page, "Train a model")).not_to_contain_text(re.compile("PATCH|/v1|tggan"))
    raising.click()
    confirm(page, "Raise it")
    expect(page.get_by_text(re.compile(f"At epsilon 70, .* of {needed}"))).to_be_visible()
    assert city.service.ledger()["budget"] == needed


def test_the_log_gives_names_and_changes_and_can_be_filtered(visit, city, consumer):
    city.service.create_key("fares")
    city.model.release(["fares", "planning"])
    city.service.revoke_key("fares")
    city.service.set_budget(61)
    page = visit(place=f"models/{city.model.id}", width=360)
    region(page, "Counts with error bars").scroll_into_view_if_needed()
    expect(page.get_by_role("img", name="By hour")).to_be_visible()
    press(page, "Preview")
    expect(page.get_by_role("columnheader", name="origin")).to_be_visible()
    page.get_by_role("link", name="Activity").click()

    rows = region(page, "Events").locator("tbody tr")
    newest = [
        f"Model previewed{city.model.reference}Edges",
        f"Model previewed{city.model.reference}Counts; 6 times",
        "Population budget changeddefaultFrom 50 to 61",
        "Key revokedfares",
        f"Model released{city.model.reference}To fares, planning; before: planning",
    ]
    for place, text in enumerate(newest):
        expect(rows.nth(place)).to_contain_text(text)
    expect(region(page, "Events")).not_to_contain_text(re.compile("_[0-9a-f]{20}"))
    assert_it_fits(page)

    budget = region(page, "Privacy budget: default")
    stated = city.model.statement()["population"]["epsilon"]
    assert 0 <= stated - city.service.ledger()["spent"] < 0.01
    expect(budget.get_by_text(f"{stated:g}", exact=True).first).to_be_visible()
    expect(budget.locator("tbody tr").last).to_contain_text(f"city{city.model.reference}3Measured")

    field(page, "Subject").fill("FARE")
    press(page, "Filter")
    field(page, "What").select_option("key.created")  # perhaps before the last answer has come
    expect(rows).to_have_text([re.compile("Key createdfares")])


def test_the_report_is_part_of_the_page_for_a_keyboard_a_phone_and_the_dark(visit, city):
    city.model.report()
    page = visit(place=f"models/{city.model.id}/report", width=360, color_scheme="dark")
    report = page.frame_locator("iframe").locator("html")
    page.wait_for_function("() => document.querySelector('iframe')?.offsetHeight > 3 * innerHeight")
    assert report.evaluate("root => root.scrollHeight <= innerHeight")
    assert report.evaluate("root => root.scrollWidth <= innerWidth")
    assert_it_fits(page)
    grades = report.locator("#trips .badge, #people .badge")
    assert grades.evaluate_all(
        "all => all.every((each) => each.getBoundingClientRect().right < innerWidth)"
    )
    expect(report.locator("body")).to_have_css("background-color", "rgb(17, 22, 21)")
    circles = report.get_by_role("img", name="Real: map of flows").locator(".marker")
    boxes = [each.bounding_box() for each in circles.all()]
    assert len(boxes) == 9
    assert pdist([(box["x"], box["y"]) for box in boxes]).min() >= 0.9 * boxes[0]["width"]

    for _ in range(3):
        page.keyboard.press("Tab")
    expect(report.get_by_role("link").first).to_be_focused()
    page.keyboard.press("PageDown")
    page.wait_for_function("() => scrollY > innerHeight / 2")
    report.get_by_role("link", name="Leak audit").press("Enter")
    expect(report.locator("#audit h2")).to_be_in_viewport()
