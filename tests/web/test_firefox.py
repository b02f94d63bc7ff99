"""Downloads in a stock Firefox, over WebDriver BiDi, since Playwright needs its own build."""

import json
import os
import re

import polars as pl
import pytest
from websockets.sync.client import connect

from benchmarks.harness.installation import Program
from benchmarks.harness.servers import program
from benchmarks.harness.service import eventually

PRESS = "[...document.querySelectorAll('button')].find((each) => each.textContent === '%s').click()"


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def run(self, script):
        target = {"context": self.context}
        done = self.send("script.evaluate", expression=script, target=target, awaitPromise=False)
        assert done["type"] == "success", done
        return done["result"].get("value")

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def wait_for(self, text):
        eventually(lambda: text in self.run("document.body.textContent"), text)

    def submit(self, button, **values):
        for name, value in values.items():
            self.run(f"document.querySelector('[name={name}]').value = {json.dumps(value)}")
        self.run(PRESS % button)


@pytest.fixture
def firefox(tmp_path):
    """It saves downloads in `tmp_path`."""
    profile = tmp_path / "profile"
    profile.mkdir()
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(to)});" for name, to in settings.items())
    (profile / "user.js").write_text("\n".join(lines))
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(profile)}
    browser = Program([program("firefox-esr"), *options], environment, profile / "log")
    try:
        address = eventually(lambda: re.search(r"ws://\S+", browser.log.read_text()))[0]
        with connect(f"{address}/session", proxy=None) as socket:
            yield Firefox(socket)
    finally:
        browser.kill()


def test_a_download_is_whole_or_said_to_be_broken_off(firefox, city, consumer, tmp_path):
    firefox.open(f"{city.url}/#/models/{city.model.id}")
    firefox.wait_for("Sign in")
    firefox.submit("Sign in", key=consumer)
    firefox.wait_for("Synthetic data")
    firefox.submit("Download", seed=7)
    firefox.wait_for("The whole file was sent")
    saved = tmp_path / f"city-{city.model['version']}-seed-7.csv"
    eventually(lambda: saved.exists() and saved.stat().st_size and not [*tmp_path.glob("*.part")])
    dates = {name: city.model["description"][name] for name in ("start", "end")}
    wanted = city.owner.get(city.model["links"]["edges"], params={"seed": 7, **dates})
    assert pl.read_csv(saved).equals(pl.read_csv(wanted.content))

    firefox.submit("Download", seed=8, scale=5000)
    firefox.wait_for("The download has started.")
    city.model.withdraw()
    firefox.wait_for("The download was broken off")
