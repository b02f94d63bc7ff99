"""What a leader and its helpers both do between rounds."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tggan.model.core.progress import Progress
from tggan.model.core.totals import Sums, added
from tggan.model.privacy.tables import FORMAT
from tggan.store.backend.database import Database
from tggan.store.backend.retry import retry
from tggan.worker.jobs.attempt import Attempt

T = TypeVar("T")

MEASURING = Progress(0.0, "measuring")
SHORTEST_PAUSE, LONGEST_PAUSE, PAUSE_SHARE = 0.002, 0.2, 0.03


class DivergedError(Exception):
    """A kept answer is to another question than this process asks, as after an upgrade."""


def named(step: str) -> str:
    return f"format {FORMAT}: {step}"


def among(step: str, shards: int) -> str:
    """Shards that were cut in two ways would count some units twice, beyond their bound."""
    return f"{step} in {shards} shards"


def task(number: int, shards: list[int]) -> str:
    return f"round {number}: {shards}"


def summed(attempt: Attempt, sums: Callable[[int], Sums], shards: Iterable[int]) -> Sums:
    """It can be interrupted between shards."""

    def each() -> Iterator[Sums]:
        for shard in shards:
            attempt.report(MEASURING)
            yield sums(shard)

    return added(each())


def reading(attempt: Attempt, look: Callable[[Database], T]) -> T:
    """This waits out an outage, since the prepared shards would be lost with the attempt."""

    def once() -> T:
        with attempt.store.read() as db:
            return look(db)

    return retry(once, lambda _: attempt.report(MEASURING))


def writing(attempt: Attempt, change: Callable[[Database], T]) -> T:
    """Likewise, and fenced. `change` must be safe to repeat."""

    def once() -> T:
        with attempt.store.write() as db:
            attempt.lease.fence(db)
            return change(db)

    return retry(once, lambda _: attempt.report(MEASURING))


def polls(attempt: Attempt, seconds: float = float("inf")) -> Iterator[None]:
    """The pauses are a small share of the time waited, so polling delays a round by little."""
    began = time.monotonic()
    while (waited := time.monotonic() - began) < seconds:
        attempt.report(MEASURING)
        yield
        time.sleep(min(max(PAUSE_SHARE * waited, SHORTEST_PAUSE), LONGEST_PAUSE))
