"""What a consumer sees of the data before downloading it."""

import json

from playwright.sync_api import expect

from tests.web.acting import assert_apart, assert_it_fits, field, press, region


def test_a_consumer_sees_flows_hours_and_dates_with_their_error_bars(visit, city, consumer):
    page = visit(key=consumer, place=f"models/{city.model.id}", width=390)
    card = region(page, "Counts with error bars")
    card.scroll_into_view_if_needed()
    for name, by in (("By hour", "hour"), ("By date", "date")):
        rows = city.model.counts(by=by).to_polars()
        chart = card.get_by_role("img", name=name)
        expect(chart.locator(".whisker")).to_have_count(len(rows))
        busiest = rows.sort("count").row(-1, named=True)
        interval = f"({busiest['low']:,} to {busiest['high']:,})"
        chart.locator(".mark", has_text=interval).first.click()  # a phone shows no tooltip
        expect(card.locator(".reading", has_text=interval)).to_be_visible()
        assert chart.locator("text").first.bounding_box()["height"] >= 12
    flows = city.model.counts(by=["source", "target"], top=20).to_polars()
    source, target, _, low, high = flows.filter(flows["source"] != flows["target"]).row(0)
    flow = card.locator(".flow", has_text=f"{source} to {target}:")
    expect(flow).to_contain_text(f"({low:,} to {high:,})")
    rim, core = (float(path.get_attribute("stroke-width")) for path in flow.locator("path").all())
    assert abs(core / rim - low / high) < 1e-6
    expect(card.locator(".name").first).to_have_text(
        city.model.counts(by="source", top=1).to_polars()["source"][0]
    )
    assert_apart(card.locator(".name"))
    assert_it_fits(page)

    card.get_by_text("A table of your own").click()
    field(page, "File type").select_option("geojson")
    with page.expect_download() as download:
        press(page, "Download counts")
    feature = json.loads(download.value.path().read_text())["features"][0]
    assert feature["geometry"]["type"] == "LineString"

    with page.expect_download() as download:
        press(page, "Save a page to print")
    printed = download.value.path().read_text()
    assert "planning" in printed
    assert f"<td>{city.model.statement()['population']['epsilon']:.2f}</td>" in printed
