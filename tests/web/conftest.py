import os
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness.servers import program
from benchmarks.harness.service import TIMEOUT_SECONDS
from tests.web.acting import sign_in

collect_ignore = [] if os.environ.get("TEST_FIREFOX") else ["test_firefox.py"]
SETTLED = "new Promise((resolve) => setTimeout(resolve))"  # after a hashchange has been handled

expect.set_options(timeout=TIMEOUT_SECONDS * 500)


@pytest.fixture(scope="package")
def window():
    """For this folder alone, since Playwright keeps an event loop running in this thread."""
    chromium = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        window = browser.new_context()
        window.set_default_timeout(TIMEOUT_SECONDS * 500)
        yield window


@pytest.fixture
def open_page(window):
    """Opens a service's page and signs in. A script error, or a request elsewhere, is a failure.

    Tabs pass from test to test, since a new one costs more than most tests do.
    """
    used, faults = [], []

    def open_page(service, key=None, place="", width=1200, color_scheme="light"):
        page = window.pages[len(used)] if len(used) < len(window.pages) else window.new_page()
        listeners = {
            "pageerror": lambda error: faults.append(error),
            "dialog": lambda dialog: faults.append(dialog),
            "console": lambda said: "Security Policy" in said.text and faults.append(said.text),
            "request": lambda to: to.url.startswith(service.url) or faults.append(to.url),
        }
        used.append((page, listeners))
        for event, listener in listeners.items():
            page.on(event, listener)
        page.bring_to_front()  # a tab behind another does not scroll
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=color_scheme)
        page.goto(f"{service.url}/#/{place}")
        page.evaluate(SETTLED)
        sign_in(page, key or service.key)
        return page

    yield open_page
    for page, listeners in used:
        page.evaluate("dispatchEvent(new Event('refused'))")  # signs out
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def visit(city, open_page):
    return partial(open_page, city)


@pytest.fixture
def consumer(city):
    """The secret of the key `planning`, to which the city's model is released."""
    key = city.service.create_key("planning")["key"]
    city.model.release("planning")
    return key
