"""Wake workers. The jobs table is the queue, so a lost wake-up loses no work."""

import os
import time
from contextlib import suppress
from functools import cached_property
from typing import Any

from tggan.store.errors import UnavailableError
from tggan.store.tables import Queue

WAKE_TASK = "tggan.look"
TIMEOUT_SECONDS = 1.0
BACKOFF_SECONDS = 5.0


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
        from celery import Celery

        app = Celery("tggan", broker=self.url, set_as_current=False, fixups=[])
        app.conf.update(
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_transport_options={
                "global_keyprefix": "tggan:",
                "max_retries": 0,
                "socket_connect_timeout": TIMEOUT_SECONDS,
                "socket_timeout": TIMEOUT_SECONDS,
            },
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )
        return app

    def wake(self, queue: Queue, times: int = 1) -> None:
        """Wake `times` workers. Back off for a while from a broker that is down."""
        if pipe := self._pipes.get(queue):
            with suppress(BlockingIOError):  # a full pipe wakes them all the same
                os.write(pipe[1], bytes(times))
        if self.url is None or time.monotonic() < self._backoff_until:
            return
        try:
            for _ in range(times):
                self.app.send_task(WAKE_TASK, queue=queue)
        except Exception:
            self._backoff_until = time.monotonic() + BACKOFF_SECONDS

    def ping(self) -> None:
        if self.url is not None:
            try:
                with self.app.connection_for_write() as connection:
                    connection.ensure_connection(max_retries=0)
            except Exception as error:
                raise UnavailableError("Redis does not answer. Check TGGAN_BROKER_URL.") from error

    def close(self) -> None:
        while self._pipes:
            for end in self._pipes.popitem()[1]:
                os.close(end)
        if "app" in vars(self):
            self.app.close()
