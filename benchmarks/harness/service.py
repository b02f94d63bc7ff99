"""A real `tggan serve` on a free loopback port, and the calls that most tests make to it."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import psutil

from benchmarks.harness.servers import free_port, kill_tree

Found = TypeVar("Found")

QUICK = {"max_steps": 30}
TIMEOUT_SECONDS = 240
TLS = httpx.create_ssl_context(trust_env=False)  # or each client loads the certificates anew


def eventually(check: Callable[[], Found | None], what: str = "it") -> Found:
    """The first true value that `check` gives."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {what}.")
        time.sleep(0.1)
    return found


def answer(response: httpx.Response, status: int | None = None) -> Any:
    """The JSON of an answer that has this status, or else any successful one."""
    expected = response.status_code == status if status else response.is_success
    assert expected, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def workers_under(pid: int, queues: Iterable[str] = ("train", "generate")) -> list[psutil.Process]:
    found, names = [], {f"tggan-{queue}" for queue in queues}
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if child.name() in names else []
    return found


class Tggan:
    """Runs within a `with` block. Each setting is passed as TGGAN_ and its name, unless None.

    It can be stopped or killed, and started again on the same home and port.
    """

    def __init__(self, home: Path, **settings: object) -> None:
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = home.with_name(f"{home.name}.log")
        # Its workers keep what they have loaded, so that no figure or test pays for that twice.
        self.settings = {"home": home, "generate_workers": 1, "worker_idle_seconds": 1e6} | settings
        self._clients = ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._clients.close()
        self.kill()

    def environment(self) -> dict[str, str]:
        inherited = {name: text for name, text in os.environ.items() if name[:6] != "TGGAN_"}
        given = {name: value for name, value in self.settings.items() if value is not None}
        return inherited | {f"TGGAN_{name.upper()}": str(value) for name, value in given.items()}

    def start(self) -> None:
        command = [sys.executable, "-m", "tggan.cli", "serve", "--port", str(self.port)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=self.environment(), stdout=log, stderr=log)
        self.anonymous = self.client(None)
        try:
            eventually(self._answers, "the service to start")
        except BaseException:
            self.kill()
            raise
        key_file = self.home / "owner.key"
        if key_file.exists():
            self.key = key_file.read_text().strip()
            self.owner = self.client(self.key)

    def stop(self) -> int:
        """SIGTERM. Gives the exit code."""
        self.process.terminate()
        return self.process.wait(TIMEOUT_SECONDS)

    def kill(self) -> None:
        if self.process.poll() is None:
            kill_tree(self.process)

    def processes(self) -> list[psutil.Process]:
        """The API, then all that it started."""
        api = psutil.Process(self.process.pid)
        return [api, *api.children(recursive=True)]

    def client(self, key: str | None) -> httpx.Client:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False, verify=TLS
        )
        return self._clients.enter_context(client)

    def new_key(self, role: str = "consumer", **fields: object) -> tuple[str, httpx.Client]:
        """Its name, and a client that sends it."""
        request = {"name": f"{role}-{secrets.token_hex(4)}", "role": role, **fields}
        key = answer(self.owner.post("/v1/keys", json=request))
        return key["name"], self.client(key["key"])

    def upload(self, content: str | bytes, **query: Any) -> Any:
        return answer(self.owner.post("/v1/datasets", content=content, params=query))

    def train(self, dataset: Any, **request: object) -> Any:
        """A model that has finished a few steps, unless `options` says otherwise."""
        request = {"dataset_id": dataset["id"], "options": QUICK, **request}
        model = answer(self.owner.post("/v1/models", json=request))
        job = self.wait(model)
        assert job["status"] == "succeeded", job["error"]
        return answer(self.owner.get(model["links"]["self"]))

    def wait(self, made: Any) -> Any:
        """The job of a model, a generation or an upload, once it has ended."""

        def ended() -> Any:
            job = answer(self.owner.get(f"/v1/jobs/{made['job_id']}"))
            return job["finished_at"] and job

        return eventually(ended, "a job to end")

    def records(self) -> list[dict[str, Any]]:
        """The structured lines of its log."""
        lines = self.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"tggan serve ended:\n{self.log.read_text()}")
        with suppress(httpx.TransportError):
            return self.anonymous.get("/healthz").is_success
        return False
