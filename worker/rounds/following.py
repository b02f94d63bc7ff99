"""The rounds of a helper. It never makes an answer, and so never draws noise."""

from collections.abc import Callable
from functools import partial

from tggan.model.core import totals
from tggan.model.core.shards import Release, Rounds
from tggan.model.core.totals import Sums
from tggan.store.backend.database import Database
from tggan.store.queue import answers, helpers
from tggan.store.tables import AnswerRow, HelperRow
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.rounds.waiting import (
    DivergedError,
    among,
    named,
    polls,
    reading,
    summed,
    task,
    writing,
)


class NotNeededError(Exception):
    """The measurement is over, or a training waits for this worker."""


class Follower(Rounds):
    def __init__(self, attempt: Attempt, series: str) -> None:
        self._attempt, self._series, self._number = attempt, series, 0

    def answer(self, step: str, shards: int, sums: Callable[[int], Sums], release: Release) -> Sums:
        attempt, job, step = self._attempt, self._attempt.job, named(step)
        self._number += 1
        if reading(attempt, helpers.is_needed_elsewhere):
            raise NotNeededError
        for _ in polls(attempt):
            found = reading(attempt, self._answer_or_orders)
            if isinstance(found, AnswerRow):
                break
            change, wanted = (
                partial(helpers.change, job_id=job.id),
                task(self._number, found.shards),
            )
            if found.ready_attempt != job.attempt:
                writing(attempt, partial(change, ready_attempt=job.attempt))
            elif max(found.shards, default=0) >= shards:
                raise DivergedError
            elif found.shards and found.summed != wanted:
                content = totals.to_bytes(summed(attempt, sums, found.shards))
                asked = among(step, shards)
                writing(attempt, partial(change, summed=wanted, step=asked, sums=content))
        assert isinstance(found, AnswerRow)
        if found.step != step:
            raise DivergedError
        return totals.from_bytes(found.content)

    def _answer_or_orders(self, db: Database) -> AnswerRow | HelperRow:
        found = answers.get(db, self._series, self._number) or helpers.while_led(
            db, self._attempt.job.id
        )
        if found is None:
            raise NotNeededError
        return found
