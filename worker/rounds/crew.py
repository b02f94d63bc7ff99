"""Share a round's shards between a leader and its helpers, and collect their sums."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from tggan.model.core import totals
from tggan.model.core.totals import Sums
from tggan.store.backend.database import Database
from tggan.store.logs import get_logger
from tggan.store.queue import helpers
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.rounds.waiting import among, polls, reading, summed, task, writing

HIRING_SECONDS = 1.0  # between looks for idle workers
JOINING_SECONDS = 2.0  # that the first round waits for them, since it prepares every shard
SHARD_SECONDS = 60.0  # for a helper's shard, or a million of its rows; then it counts as stuck

log = get_logger(__name__)


class Crew:
    """The leader sums whatever no helper does."""

    def __init__(self, attempt: Attempt, series: str) -> None:
        self.series, self.hired = series, list[str]()
        self._attempt, self._own = attempt, attempt.job.id
        self._plan: dict[str, list[int]] = {}
        self._hire_at = 0.0

    def total(self, number: int, step: str, shards: int, sums: Callable[[int], Sums]) -> Sums:
        attempt = self._attempt
        if shards == 1:
            return summed(attempt, sums, [0])
        self._share_out(shards)
        step = among(step, shards)

        def parts() -> Iterator[Sums]:
            for job_id, own in self._plan.items():
                sent = None if job_id == self._own else self._sent(job_id, number, step, own)
                yield summed(attempt, sums, own) if sent is None else totals.from_bytes(sent)

        return totals.added(parts())

    def _share_out(self, shards: int) -> None:
        attempt = self._attempt
        look = partial(reading, attempt, lambda db: helpers.of_leader(db, self._own))
        ready = {job_id: is_ for job_id, is_ in look().items() if job_id in self.hired}
        if (
            time.monotonic() >= self._hire_at
            and self._hire(shards - 1 - len(ready))
            and not self._plan
        ):
            for _ in polls(attempt, JOINING_SECONDS):
                ready = {job_id: is_ for job_id, is_ in look().items() if job_id in self.hired}
                if all(ready.values()):
                    break
        members = [self._own, *(job_id for job_id in self.hired if ready.get(job_id))]
        if members != list(self._plan):
            self._plan = shared_out(shards, members, self._plan)

            def assign(db: Database) -> None:
                for job_id in ready:
                    helpers.change(db, job_id, shards=self._plan.get(job_id, []))

            writing(attempt, assign)

    def _hire(self, most: int) -> bool:
        """Where a helper has failed, as by running out of memory, the next would too."""
        attempt, self._hire_at = self._attempt, time.monotonic() + HIRING_SECONDS
        if reading(attempt, lambda db: helpers.any_failed(db, self.hired)):
            return False
        count, rows = (
            min(reading(attempt, helpers.idle_workers), most),
            attempt.store.settings.shard_rows,
        )
        for _ in range(count):
            self.hired.append(
                writing(attempt, lambda db: helpers.add(db, attempt.job, self.series, rows))
            )
        return count > 0

    def _sent(self, job_id: str, number: int, step: str, shards: list[int]) -> bytes | None:
        attempt, wanted = self._attempt, task(number, shards)
        millions = max(attempt.store.settings.shard_rows / 1e6, 1)
        for _ in polls(attempt, SHARD_SECONDS * millions * len(shards)):
            row = reading(attempt, lambda db: helpers.while_ready(db, job_id))
            if row is None:
                return None
            if row.summed == wanted and row.step == step:
                return reading(attempt, lambda db: helpers.sums(db, job_id, wanted))
            if row.summed == wanted:
                break
        log.warning(
            "a helper is stuck or asks other questions, so no more are taken", helper=job_id
        )
        self._hire_at = float("inf")
        writing(attempt, lambda db: helpers.dismiss(db, job_id))
        return None


def shared_out(
    shards: int, members: list[str], before: dict[str, list[int]]
) -> dict[str, list[int]]:
    """Evenly, and so that each keeps as many as it can of those that it has prepared.

    The last shard is the smallest, and it goes to one of those who have one more.
    """
    sizes = [(shards + place) // len(members) for place in range(len(members))]
    kept = [before.get(each, [])[:size] for each, size in zip(members, sizes, strict=True)]
    free = iter(sorted(set(range(shards)).difference(*kept)))
    return {
        member: own + [next(free) for _ in range(size - len(own))]
        for member, own, size in zip(members, kept, sizes, strict=True)
    }
