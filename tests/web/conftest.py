from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness.servers import program
from benchmarks.harness.service import TIMEOUT_SECONDS
from tests.web.acting import sign_in

expect.set_options(timeout=TIMEOUT_SECONDS * 200)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, since Playwright keeps an event loop running in this thread."""
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens a service's page and signs in. A script error, or a request elsewhere, is a failure."""
    contexts, faults = [], []

    def open_page(service, key=None, place="", width=1200, **context):
        viewport = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=viewport, **context))
        page = contexts[-1].new_page()
        page.set_default_timeout(TIMEOUT_SECONDS * 200)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda to: to.url.startswith(service.url) or faults.append(to.url))
        page.goto(f"{service.url}/#/{place}")
        sign_in(page, key or service.key)
        return page

    yield open_page
    for context in contexts:
        context.close()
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
