import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright
from scipy.spatial.distance import pdist

from tests.model.evaluation import trips
from tggan.model.core.progress import History
from tggan.model.evaluation.page import charts, render
from tggan.model.evaluation.scoring import evaluate_rows
from tggan.model.forecasting.report import Transfer
from tggan.model.simulation.city import simulate_stops

MARKUP = '</title></svg><i id="x">{{7*7}}' + "W" * 40


@pytest.fixture(scope="module")
def html():
    """Every name that a user can choose is markup."""
    stops = simulate_stops().select("lat", "lon", node=MARKUP + pl.col("stop"))
    real, others = (
        rows.with_columns(
            (MARKUP + pl.col(name).cast(pl.String)).alias(name)
            for name in ("source", "target", "column_1")
        )
        for rows in trips.two_crowds(people=200)
    )
    dataset = trips.dataset_of(real, nodes=stops)
    columns = tuple(replace(column, name=MARKUP) for column in dataset.layout.columns)
    dataset = replace(dataset, layout=replace(dataset.layout, columns=columns))
    report = evaluate_rows(dataset, others, private=True, title=MARKUP)
    curve = [{"step": step, "seconds": step / 10, "loss": 3 / step} for step in (1, 2, 3)]
    curve[-1] |= {"mmd": 0.25}
    training, forecast = History("diverged", 2, "cpu", curve), Transfer(0.8, 0.4, 0.5, 0.2, 0.3, 4)
    return render(replace(report, training=training, forecast=forecast))


@pytest.fixture(scope="module")
def opened(html):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, heard = browser.new_page(viewport={"width": 360, "height": 800}), []
        for event in ("request", "console"):
            page.on(event, lambda happening: heard.append(happening))
        page.set_content(html)
        yield page, heard
        browser.close()


def test_names_stay_text_in_the_page_and_its_plots(opened):
    page, _ = opened

    assert page.locator("#x, script").count() == 0
    assert page.locator("h1").inner_text() == MARKUP
    assert MARKUP + "Alder Square" in page.locator("circle.stop title").all_text_contents()


def test_it_fetches_nothing_and_its_plots_are_well_formed(opened):
    _, heard = opened

    assert heard == []


def test_it_fits_a_narrow_screen(opened):
    page, _ = opened

    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_opens_with_the_verdict_and_holds_every_part(opened):
    page, _ = opened
    text = page.locator("main").inner_text()
    parts = [
        *("Release: allowed", "Good for", "Trips by hour", "Trips by weekday", "Map of"),
        *("Busiest stops", "Busiest pairs", "Origin-destination", "Trips for each person"),
        *("Chained and return trips", "Durations", "Attributes", "Temporal motifs", "Detector"),
        *("Mean group duration", "Betweenness", "Arc diagrams", "keeps 80%", "Copied journeys"),
        *("Dropped:", "Net flow", "Long trips", "Retention", "whole people", "Copied people"),
        *('"audit": true', "diverged", "Loss"),
    ]

    assert [part for part in parts if part not in text] == []
    assert text.index("Good for") < text.index("Trips by hour") < text.index("Copied journeys")


def test_a_loss_with_one_reading_is_stated_and_not_drawn(opened):
    training = opened[0].locator("#training")

    assert training.locator("figcaption").all_inner_texts() == ["Loss ends at 1"]
    assert "Held-out MMD was 0.25 at step 3." in training.inner_text()


def test_rendering_needs_neither_torch_nor_scikit_learn():
    code = (
        "import sys, tggan.model.evaluation.page;"
        "sys.exit(bool({'torch', 'sklearn', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@given(st.lists(st.tuples(*[st.sampled_from([1.0, 6.0, 160.0, 163.5, 319.0])] * 2), max_size=9))
def test_no_marker_hides_another_or_leaves_the_map(points):
    markers = np.array(list(charts.spread(dict(enumerate(points))).values())).reshape(-1, 2)

    assert (pdist(markers) >= 2 * charts.MARKER_RADIUS).all()
    assert (np.abs(markers - 160) <= 160 - charts.MARKER_RADIUS).all()


def test_the_contents_lead_to_each_section(opened):
    page, _ = opened
    links = page.get_by_role("navigation").get_by_role("link")
    ids = page.locator("section").evaluate_all("all => all.map(each => '#' + each.id)")

    assert [link.get_attribute("href") for link in links.all()] == ids[1:]
