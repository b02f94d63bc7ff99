import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness.servers import program
from benchmarks.harness.service import TIMEOUT_SECONDS

expect.set_options(timeout=TIMEOUT_SECONDS * 500)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, since Playwright keeps an event loop running in this thread."""
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, city):
    """Opens the page and signs in. A script error, or a request to elsewhere, fails the test."""
    contexts, faults = [], []

    def open_page(key=city.key, place="", width=1200):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}))
        page = contexts[-1].new_page()
        page.set_default_timeout(TIMEOUT_SECONDS * 500)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(city.url) or faults.append(sent.url))
        page.goto(f"{city.url}/#/{place}")
        expect(page.get_by_label("Key")).to_be_focused()
        page.keyboard.type(f"{key}\n")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
