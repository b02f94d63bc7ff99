"""What a person has typed or chosen is neither lost nor ignored."""

import math

from playwright.sync_api import expect

from tests.web.acting import choose, confirm, drop, field, press, region, sign_in

UNCLEAR = "badge,de,hacia,cuando\n" + "".join(
    f"b{n % 7},s{n % 3},s{n % 4},01/03/2016 08:{n:02}\n" for n in range(30)
)


def test_a_new_cost_is_shown_before_it_is_charged_and_cancelling_frees_it(visit, city):
    before = city.service.ledger()["spent"]
    page = visit(place=f"datasets/{city.dataset.id}")
    expect(page.get_by_text("costs no budget")).to_be_visible()
    field(page, "Epsilon").fill("4.25")
    field(page, "Model name").fill("finer")
    press(page, "Train")
    asked = page.get_by_role("dialog")
    expect(asked).to_contain_text("At epsilon 4.25, it brings the privacy budget's use from")
    expect(page.get_by_text("costs no budget")).to_be_hidden()
    assert city.service.ledger()["spent"] == before

    with city.training_held():
        price = asked.inner_text()
        confirm(page, "Train")
        press(page, "Cancel job")
        expect(asked).to_contain_text("its privacy budget is freed")
        assert f"to {math.ceil(city.service.ledger()['spent'] * 100) / 100:g} of" in price
        confirm(page, "Cancel job")
        expect(page.get_by_role("alert")).to_contain_text("The training was cancelled.")
        expect(page.get_by_role("alert")).to_contain_text("It spent no privacy budget.")
        expect(page.get_by_text("It goes on")).to_be_hidden()
        assert city.service.ledger()["spent"] == before

        expect(region(page, "Train again")).to_contain_text("At epsilon 4.25")
        press(page, "Train")
        expect(page.get_by_role("heading", name="finer@2")).to_be_visible()
        assert city.service.model("finer@2")["epsilon"] == 4.25
        city.service.model("finer@2").delete()


def test_a_node_table_keeps_the_training_form_and_stays_public_when_replaced(visit, city):
    dataset = city.service.upload(city.trips, name="second")
    page = visit(place=f"datasets/{dataset.id}")
    field(page, "Epsilon").fill("2")
    field(page, "Model name").fill("typed")
    field(page, "Table of nodes").set_input_files(city.stops)
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("Press “Add the table” first")
    page.get_by_label("Anyone may know").check()
    press(page, "Add the table")
    expect(page.get_by_text("It has 24 nodes and is public.")).to_be_visible()
    choose(field(page, "Table of nodes"), "more.csv", city.stops.read_text() + "New,0.5,0.5,far\n")
    press(page, "Replace the table")
    expect(page.get_by_text("It has 25 nodes and is public.")).to_be_visible()

    with city.training_held():
        press(page, "Train")
        confirm(page, "Train")
        expect(page.get_by_role("heading", name="typed@1")).to_be_visible()
        assert city.service.model("typed@1")["epsilon"] == 2
        page.get_by_role("link", name="Its dataset").click()
        expect(region(page, "Its models").get_by_role("link")).to_have_text(["typed@1"])
        city.service.model("typed@1").delete()


def test_choices_outlast_a_proposal_and_a_reload(visit, city, tmp_path):
    (tmp_path / "unclear.csv").write_text(UNCLEAR)
    page = visit()
    page.locator("input[type=file]").set_input_files(tmp_path / "unclear.csv")
    for role, column in {"Source": "de", "Target": "hacia", "Time": "cuando"}.items():
        field(page, role).select_option(column)
    field(page, "Person").select_option("none")
    press(page, "Check again")
    expect(page.get_by_role("alert").get_by_role("button")).to_have_text(
        ["1 March 2016", "3 January 2016"]
    )
    expect(page.get_by_role("alert")).to_contain_text("Choose “Yes” or “No” under Day first.")
    field(page, "Person").select_option("badge")
    field(page, "Population").fill("staff")
    page.reload()
    expect(field(page, "Population")).to_have_value("staff")
    field(page, "Dataset name").fill("kept")
    moved = (tmp_path / "unclear.csv").rename(tmp_path / "moved.csv")
    page.reload()
    field(page, "Choose again").set_input_files(moved)
    expect(field(page, "Person").locator("option:checked")).to_have_text("badge")
    press(page, "3 January 2016")
    expect(page.get_by_text("2016-01-03 to 2016-01-03")).to_be_visible()
    press(page, "Store and continue")
    expect(page.get_by_role("heading", name="kept", level=1)).to_be_visible()
    stored = city.service.dataset("kept")
    assert (stored["people"], stored["population"]) == (7, "staff")


def test_a_chosen_file_is_not_sent_with_the_next_key(visit, city):
    other = city.service.create_key("colleague", role="owner")["key"]
    page = visit()
    drop(page, "mine.csv", UNCLEAR)
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_role("link", name="Keys").click()
    press(page, "Sign out")
    sent = []
    page.on("request", note := lambda request: sent.append(request.method))
    sign_in(page, other)
    expect(page.get_by_role("heading", name="Datasets")).to_be_visible()
    page.go_back()
    page.wait_for_url("**/#/datasets")
    expect(page.get_by_role("heading", name="Datasets")).to_be_visible()
    page.remove_listener("request", note)
    assert set(sent) == {"GET"}
