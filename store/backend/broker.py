"""Wake workers. The jobs table is the queue, so a lost wake-up loses no work."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from tggan.store.errors import UnavailableError
from tggan.store.logs import get_logger
from tggan.store.tables import Queue

WAKE_TASK = "tggan.look"
BACKOFF_SECONDS = 5.0
UNTRUSTED = (
    "Redis's certificate is not trusted, or is for another host. For an authority of your own, "
    "add ?ssl_ca_certs=FILE to TGGAN_BROKER_URL."
)

log = get_logger(__name__)


class Broker:
    """Celery on Redis, or with no URL, a pipe to the workers that this process started."""

    def __init__(self, url: str | None) -> None:
        self.url = url
        self._backoff_until = 0.0
        self._pipes: dict[Queue, tuple[int, int]] = {}

    def pipe(self, queue: Queue) -> int:
        """The end from which a child process reads, a byte for each wake-up."""
        if queue not in self._pipes:
            self._pipes[queue] = os.pipe()
            for end in self._pipes[queue]:
                os.set_blocking(end, False)
        return self._pipes[queue][0]

    @cached_property
    def app(self) -> Any:
        from tggan.store.backend.celery_app import celery_app

        return celery_app(str(self.url))

    def wake(self, queue: Queue, times: int = 1) -> None:
        """Wake `times` workers. Back off for a while from a broker that is down."""
        if pipe := self._pipes.get(queue):
            with suppress(BlockingIOError):  # a full pipe wakes them all the same
                os.write(pipe[1], bytes(times))
        if self.url is None or time.monotonic() < self._backoff_until:
            return
        try:
            with _broker_errors():
                for _ in range(times):
                    self.app.send_task(WAKE_TASK, queue=queue)
        except Exception as error:  # the work is committed, and the workers also poll
            self._backoff_until = time.monotonic() + BACKOFF_SECONDS
            if not isinstance(error, UnavailableError):
                log.exception("a wake-up failed")

    def ping(self) -> None:
        if self.url is not None:
            with _broker_errors(), self.app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)

    def close(self) -> None:
        while self._pipes:
            for end in self._pipes.popitem()[1]:
                os.close(end)
        if "app" in vars(self):
            self.app.close()


@contextmanager
def _broker_errors() -> Iterator[None]:
    from kombu.exceptions import OperationalError
    from redis import RedisError

    try:
        yield
    except (OperationalError, RedisError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise UnavailableError(UNTRUSTED) from error
        raise UnavailableError("Redis does not answer. Check TGGAN_BROKER_URL.") from error
