"""Rows in shards that each hold whole units, and questions that are answered by sums over them.

Code that reads shards is a program of rounds, and what it does next follows from the answers so
far. So any process that runs it with the same answers asks the same questions, and can take any
shard. No question is ever sent anywhere.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from tggan.model.core.spill import Spill
from tggan.model.core.totals import Sums, added

T = TypeVar("T")
U = TypeVar("U")
P = ParamSpec("P")
Release = Callable[[Sums], Sums]  # makes a round's answer from its totals


class Rounds:
    """Answers each round by itself. A worker's also keeps the answers, and shares the shards."""

    def answer(self, step: str, shards: int, sums: Callable[[int], Sums], release: Release) -> Sums:
        return release(added(map(sums, range(shards))))


class Shards(Generic[T]):
    """Each is made when it is first asked. One alone stays in memory, and several go to disk."""

    def __init__(
        self,
        count: int,
        make: Callable[[int], T],
        make_empty: Callable[[], T],
        rounds: Rounds | None = None,
        scratch: Path | None = None,
    ) -> None:
        self.count, self._make, self._make_empty = count, make, make_empty
        self._rounds, self._scratch = rounds or Rounds(), scratch
        self._only: list[T] = []
        self._spill = Spill[T](scratch)

    @staticmethod
    def of(whole: U) -> "Shards[U]":
        return Shards(1, lambda _: whole, lambda: whole)

    @cached_property
    def outline(self) -> T:
        """For the settings and columns that all shards share. Its rows may be any, or none."""
        return self._make_empty() if self.count > 1 else self.read(0, lambda shard: shard)

    def then(
        self, prepare: Callable[Concatenate[T, P], U], *given: P.args, **named: P.kwargs
    ) -> "Shards[U]":
        """The next form of each shard, which takes the place of this one."""
        return self._derived(self._take, lambda shard: prepare(shard, *given, **named))

    def beside(
        self, prepare: Callable[Concatenate[T, P], U], *given: P.args, **named: P.kwargs
    ) -> "Shards[U]":
        """Something of each shard that several rounds need. This form stays too."""
        return self._derived(self.read, lambda shard: prepare(shard, *given, **named))

    def ask(self, step: str, question: Callable[[T], Sums], release: Release = dict) -> Sums:
        """One round. `step` tells it from any other question that could be asked at this point."""
        return self._rounds.answer(step, self.count, lambda at: self.read(at, question), release)

    def total(self, step: str, question: Callable[[T], Any]) -> Any:
        """A round with one exact table."""
        return self.ask(step, lambda shard: {step: question(shard)})[step]

    def each(self, question: Callable[[T], U]) -> Iterator[U]:
        """In this process alone, and in no round."""
        return (self.read(number, question) for number in range(self.count))

    def read(self, number: int, question: Callable[[T], U]) -> U:
        """What the question caches on the shard is kept with it."""
        if self.count == 1:
            self._only = self._only or [self._make(0)]
            return question(self._only[0])
        shard, keep = self._spill.open(number, self._make)
        answer = question(shard)
        keep()
        return answer

    def _take(self, number: int, prepare: Callable[[T], U]) -> U:
        if self.count == 1:
            vars(self).pop("outline", None)
            return prepare(self._only.pop() if self._only else self._make(0))
        shard, _ = self._spill.open(number, self._make)
        self._spill.forget(number)
        return prepare(shard)

    def _derived(
        self, source: Callable[[int, Callable[[T], U]], U], prepare: Callable[[T], U]
    ) -> "Shards[U]":
        return Shards(
            self.count,
            lambda number: source(number, prepare),
            lambda: prepare(self.outline),
            self._rounds,
            self._scratch,
        )
