"""The rounds of the worker that holds a training."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tggan.model.core import totals
from tggan.model.core.shards import Release, Rounds
from tggan.model.core.totals import Sums
from tggan.store.errors import UnavailableError
from tggan.store.queue import answers, helpers
from tggan.store.tables import AnswerRow
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.rounds.crew import Crew
from tggan.worker.rounds.waiting import DivergedError, named, reading, summed, writing


class Leader(Rounds):
    """Outside `leading`, it keeps nothing and has no help."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._crew: Crew | None = None
        self._number, self._replaying = 0, True

    @contextmanager
    def leading(self, series: str) -> Iterator[None]:
        """From the first round of an open series, whose kept answers are used again."""
        attempt = self._attempt
        self._crew, self._number, self._replaying = Crew(attempt, series), 0, True
        try:
            yield
        finally:
            crew, self._crew = self._crew, None
            if crew.hired:  # failing this, they see that the attempt is over
                with suppress(UnavailableError), attempt.store.write() as db:
                    for job_id in crew.hired:
                        helpers.dismiss(db, job_id)

    def answer(self, step: str, shards: int, sums: Callable[[int], Sums], release: Release) -> Sums:
        attempt, crew, step = self._attempt, self._crew, named(step)
        if crew is None:
            return release(summed(attempt, sums, range(shards)))
        number = self._number = self._number + 1
        kept: AnswerRow | None = None
        if self._replaying:
            kept = reading(attempt, lambda db: answers.get(db, crew.series, number))
        if kept is None:
            self._replaying = False
            content = totals.to_bytes(release(crew.total(number, step, shards, sums)))
            # Nothing uses an answer before it is kept, so no crash depends on a lost one.
            kept = writing(attempt, lambda db: answers.keep(db, crew.series, number, step, content))
        if kept.step != step:
            raise DivergedError
        return totals.from_bytes(kept.content)
