"""Request limits. Each is set by TGGAN_ and its name in capitals."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import token_bucket
from pydantic import PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from tggan.service.http.problems import Problem, retry_after

MAX_JSON_BYTES = 256 * 1024
BURST_SECONDS = 2
REFUSAL_SECONDS = 0.1  # so that a loop which ignores Retry-After costs little


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TGGAN_", env_ignore_empty=True)

    max_upload_bytes: PositiveInt = 4 * 1024**3
    max_uploads: PositiveInt = 16
    max_readers: PositiveInt = 2  # files read at once, by all keys together; the others wait
    max_calls_per_second: PositiveInt = 250
    max_queued_jobs: PositiveInt = 100
    max_streams: PositiveInt = 16
    max_stall_seconds: PositiveFloat = 120


def too_many(what: str, limit: int, setting: str, fix: str) -> Problem:
    return Problem(
        429,
        f"This key already has {limit} {what}, which is the limit. {fix} "
        f"The service's operator can raise TGGAN_{setting.upper()}.",
        headers=retry_after(5),
    )


def too_large(limit: int, fix: str) -> Problem:
    return Problem(413, f"The body is larger than the limit of {limit:,} bytes. {fix}")


class Rates:
    """Counts each key's calls to this process. Use it from the event loop alone."""

    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        self._buckets = token_bucket.Limiter(
            per_second, BURST_SECONDS * per_second, token_bucket.MemoryStorage()
        )

    async def admit(self, key_id: str) -> None:
        if not self._buckets.consume(key_id):
            await anyio.sleep(REFUSAL_SECONDS)
            raise Problem(
                429,
                f"This key makes more than {self._per_second} calls a second, which is the limit. "
                "Pause between calls. The service's operator can raise TGGAN_MAX_CALLS_PER_SECOND.",
                headers=retry_after(1),
            )


class Slots:
    """Counts what each key has open in this process. Use it from the event loop alone."""

    def __init__(self, what: str, limit: int, setting: str) -> None:
        self._what, self._limit, self._setting = what, limit, setting
        self._open: Counter[str] = Counter()

    def count(self, key_id: str) -> int:
        return self._open[key_id]

    @contextmanager
    def hold(self, key_id: str) -> Iterator[None]:
        if self._open[key_id] >= self._limit:
            raise too_many(self._what, self._limit, self._setting, "Wait for one to end.")
        self._open[key_id] += 1
        try:
            yield
        finally:
            self._open[key_id] -= 1
