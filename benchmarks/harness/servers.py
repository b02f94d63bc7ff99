"""Real Postgres, Redis and S3 servers on free loopback ports."""

import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import httpx
import obstore.store
import psutil
import psycopg
import pytest
import redis as redis_client

SEARCH_PATH = f"{Path(__file__).parents[2] / '.servers' / 'bin'}{os.pathsep}{os.environ['PATH']}"
PORTS = range(12_000, 32_000)
MOST_CLAIMS = 100
_claims: deque[socket.socket] = deque()


def program(name: str) -> str:
    """Its path. A test that needs a missing one is skipped, but never in CI."""
    found = shutil.which(name, path=SEARCH_PATH)
    if found is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is neither in .servers/bin nor on PATH")
    return found


def free_port() -> int:
    """Below the range of outgoing connections, which could take it while its server restarts.

    Nothing listens there yet, so the UDP port of that number is held as a claim: this process and
    those beside it then pass it over.
    """
    while len(_claims) >= MOST_CLAIMS:
        _claims.popleft().close()
    claim = socket.socket(type=socket.SOCK_DGRAM)
    while True:
        address = "127.0.0.1", random.SystemRandom().choice(PORTS)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(address)
            claim.bind(address)
            _claims.append(claim)
            return address[1]


def kill_tree(process: subprocess.Popen) -> None:
    """`kill -9` a process and all that it started."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.pid)
        root.suspend()
        for member in [*root.children(recursive=True), root]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


class Server:
    """Runs within a `with` block. It can be killed and started again on the same data and port."""

    user: str | None = None
    stop_signal = signal.SIGKILL

    def __init__(self) -> None:
        self.port = free_port()

    def command(self) -> list[str]:
        raise NotImplementedError

    def ping(self) -> None:
        raise NotImplementedError

    def prepare(self) -> None:
        """Called once, before the first start."""

    def environment(self) -> dict[str, str]:
        return {}

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="tggan-server-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(self.stop_signal)
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        deadline, log = time.monotonic() + 120, self.folder / "log"
        self._spawn(log)
        while True:
            with suppress(Exception):
                return self.ping()
            if time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()}")
            time.sleep(0.1)
            if self.process.poll() is not None:  # what a killed one held may not be free yet
                self._spawn(log)

    def kill(self) -> None:
        kill_tree(self.process)

    def _spawn(self, log: Path) -> None:
        with log.open("w") as output:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env=os.environ | self.environment(),
                stdout=output,
                stderr=output,
                user=self.user,
            )


class Postgres(Server):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    stop_signal = signal.SIGQUIT

    def prepare(self) -> None:
        options = [
            "--username=tggan",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run(
            [program("initdb"), *options, "data"],
            cwd=self.folder,
            user=self.user,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def command(self) -> list[str]:
        # Only processes are killed here, and the kernel keeps what they wrote.
        place = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [program("postgres"), *place, "-c", "fsync=off", "-c", "max_connections=200"]

    def ping(self) -> None:
        psycopg.connect(self.url("postgres")).close()

    def url(self, database: str) -> str:
        return f"postgresql://tggan@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def command(self) -> list[str]:
        return [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
        ]

    def ping(self) -> None:
        with redis_client.Redis.from_url(self.url) as client:
            client.ping()

    def waiting(self, queue: str) -> int:
        """The messages that no Celery worker has taken."""
        with redis_client.Redis.from_url(self.url) as client:
            return client.llen(f"tggan:{queue}")

    def listeners(self) -> int:
        """The Celery workers that wait for a message."""
        with redis_client.Redis.from_url(self.url) as client:
            return sum(each["cmd"] == "brpop" for each in client.client_list())

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}/0"


class ObjectStorage(Server):
    """SeaweedFS. Whoever uses it must be `in_environment`."""

    def __init__(self) -> None:
        super().__init__()
        self._secret = secrets.token_hex(16)
        self._ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        } | {"s3.port": self.port, "s3.port.iceberg": 0}

    def command(self) -> list[str]:
        return [
            program("weed"),
            *("server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"),
            *("-volume.max=100", "-volume.minFreeSpace=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]

    def environment(self) -> dict[str, str]:
        return {
            "AWS_ACCESS_KEY_ID": "tggan",
            "AWS_SECRET_ACCESS_KEY": self._secret,
            "AWS_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "AWS_ALLOW_HTTP": "true",
        }

    def ping(self) -> None:
        filer = f"http://127.0.0.1:{self._ports['filer.port']}"
        httpx.post(f"{filer}/buckets/tggan/", trust_env=False)
        obstore.store.S3Store(
            "tggan", config=self.environment(), retry_config={"max_retries": 0}
        ).put("ready", b"yes")

    @contextmanager
    def in_environment(self) -> Iterator[None]:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.environment().items():
                patch.setenv(name, value)
            yield

    def new_folder(self) -> str:
        """The URL of an empty place in the bucket."""
        return f"s3://tggan/{secrets.token_hex(6)}"
