"""A whole installation on this machine, embedded or distributed, whose parts can be killed."""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.harness.servers import ObjectStorage, Postgres, Redis, free_port, kill_tree
from benchmarks.harness.service import workers_under
from tggan.store.backend.database import Store
from tggan.store.settings import Settings

TGGAN = [sys.executable, "-m", "tggan.cli"]
TIMEOUT_SECONDS = 1800


class Program:
    """A command that can be killed and started again."""

    def __init__(self, command: Sequence[str], environment: dict[str, str], log: Path) -> None:
        self._command, self._environment, self.log = command, environment, log
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log
            )

    def kill(self) -> None:
        kill_tree(self.process)

    def workers(self, *queues: str) -> list[psutil.Process]:
        return workers_under(self.process.pid, queues or ("train", "generate"))


class Caller:
    """An owner who repeats a call, under one Idempotency-Key, until the service answers it."""

    def __init__(self, url: str, key: str) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False)

    def call(self, method: str, path: str, **request: Any) -> Any:
        headers = {"Idempotency-Key": secrets.token_hex()}
        for _ in attempts():
            with suppress(httpx.TransportError):
                answer = self.http.request(method, path, headers=headers, **request)
                if answer.status_code != 503:
                    break
        if answer.is_error:
            raise RuntimeError(f"{method} {path} gave {answer.status_code}: {answer.text}")
        return answer.json() if answer.content else None

    def wait(self, job_id: str) -> Any:
        """The job, once it has ended."""
        for _ in attempts():
            job = self.call("GET", f"/v1/jobs/{job_id}")
            if job["status"] not in ("queued", "running"):
                break
        return job

    def finish(self, job_id: str) -> None:
        if (job := self.wait(job_id))["status"] != "succeeded":
            raise RuntimeError(f"A {job['kind']} job ended as {job['status']}: {job['error']}")


def attempts() -> Iterator[None]:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.1)
    raise TimeoutError(f"Nothing came of it in {TIMEOUT_SECONDS} seconds.")


@dataclass
class Installation:
    store: Store  # for looking behind the API
    owner: Caller
    programs: dict[str, Program]
    servers: dict[str, Postgres | Redis]


def clean_environment() -> dict[str, str]:
    """This process's, without what would point a benchmark at a real installation."""
    return {name: value for name, value in os.environ.items() if not name.startswith("TGGAN_")}


def connect(home: Path, port: int) -> Caller:
    """The owner of a service, once it is ready."""
    url = f"http://127.0.0.1:{port}"
    Caller(url, "none").call("GET", "/readyz")
    return Caller(url, (home / "owner.key").read_text().strip())


@contextmanager
def installed(
    distributed: bool, generators: int, trainers: int = 1, **settings: Any
) -> Iterator[Installation]:
    """A distributed one has Postgres, Redis and S3, and no two of its programs share a folder."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tggan-")))
        port, servers = free_port(), {}
        commands = {"api": ["serve", "--port", str(port)]}
        urls: dict[str, Any] = dict.fromkeys(("database_url", "broker_url", "storage_url"))
        if distributed:
            postgres, redis, storage = map(
                stack.enter_context, (Postgres(), Redis(), ObjectStorage())
            )
            stack.enter_context(storage.in_environment())
            servers = {"postgres": postgres, "redis": redis}
            urls = {
                "database_url": postgres.new_database(),
                "broker_url": redis.url,
                "storage_url": storage.new_folder(),
            }
            for queue, count in (("train", trainers), ("generate", generators)):
                commands[queue] = ["worker", "--queue", queue, "--processes", str(count)]
        given = {**urls, "generate_workers": generators, "train_workers": trainers, **settings}
        environment = clean_environment() | {
            f"TGGAN_{name.upper()}": str(value) for name, value in given.items() if value
        }
        programs = {}
        for name, command in commands.items():
            home = {"TGGAN_HOME": str(folder / name)}
            programs[name] = Program([*TGGAN, *command], environment | home, folder / f"{name}.log")
            stack.callback(programs[name].kill)
        owner = connect(folder / "api", port)
        store = stack.enter_context(closing(Store(Settings(home=folder / "api", **urls))))
        yield Installation(store, owner, programs, servers)
