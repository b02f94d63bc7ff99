"""Share the generation workers' time equally among keys, by start-time fair queueing.

Of the keys that have work waiting, the one that has had the fewest seconds goes next, however many
requests it has. A key's own lanes share its time in the same way.
"""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import bindparam, case, func, literal, select, union
from sqlalchemy.dialects import postgresql, sqlite

from tggan.store.backend.database import Database
from tggan.store.queue import chunks, leases
from tggan.store.tables import ChunkRow, GenerationRow, JobRow, ShareRow

# Whoever had nothing waiting saves up no more than this. It lets a small request go first, and it
# is the longest that a newcomer can hold up the others.
CREDIT_SECONDS = 0.5
LONGEST_CHARGE_SECONDS = 10.0  # a turn that waited out an outage must not bar its key for as long

Lane = Literal["first rows", "streams", "stored"]
LANES: tuple[Lane, ...] = ("first rows", "streams", "stored")
NO_KEY = "-"  # what the service starts by itself

_key = func.coalesce(GenerationRow.key_id, NO_KEY)
_job_key = func.coalesce(JobRow.key_id, NO_KEY)
_lane = case(
    (GenerationRow.stored, "stored"), (GenerationRow.issued > 0, "streams"), else_="first rows"
)
_lane_begun = case(
    (GenerationRow.stored, "stored"), (ChunkRow.number > 0, "streams"), else_="first rows"
)
_LANES = union(
    chunks.OPEN.with_only_columns(_key, _lane, literal("chunk")),
    chunks.ABANDONED.with_only_columns(_key, _lane, literal("chunk")).join_from(
        ChunkRow, GenerationRow
    ),
    leases.waiting("generate").with_only_columns(_job_key, literal("stored"), literal("job")),
    select(_key, _lane_begun, literal("served"))
    .join_from(ChunkRow, GenerationRow)
    .where(ChunkRow.lease_until > 0),
)
_SHARES = select(ShareRow.name, ShareRow.seconds).where(
    ShareRow.name.in_(bindparam("names", expanding=True))
)
_WRITES = {
    name: dialect.insert(ShareRow)
    .values(name=bindparam("share"), seconds=bindparam("least") + bindparam("more"))
    .on_conflict_do_update(
        index_elements=["name"],
        set_={"seconds": larger(ShareRow.seconds, bindparam("least")) + bindparam("more")},
    )
    for name, dialect, larger in (
        ("sqlite", sqlite, func.max),
        ("postgresql", postgresql, func.greatest),
    )
}


@dataclass(frozen=True)
class Turn:
    key: str
    lane: Lane

    @property
    def shares(self) -> dict[str, str]:
        """The rows that pay for it, each with the clock of those that it competes with."""
        return {self.key: "clock", f"{self.key} {self.lane}": f"{self.key} clock"}


@dataclass(frozen=True)
class Joining:
    """A job that holds its worker, and lets others' work in whenever that is due."""

    job: JobRow
    chunks_left: int

    @property
    def turn(self) -> Turn:
        return Turn(self.job.key_id or NO_KEY, "stored")


def claim(
    db: Database,
    worker_id: str,
    last: tuple[Turn, float] | None = None,
    joining: Joining | None = None,
) -> tuple[Turn | None, JobRow | chunks.Claim | None]:
    """Charge the worker's `last` turn its seconds, and claim the work whose turn it is now.

    There is a turn with no work if it is that of `joining`.
    """
    found: dict[str, set[Turn]] = {"chunk": set(), "job": set(), "served": set()}
    for key, lane, state in db.connection().execute(_LANES):
        found[state].add(Turn(key, lane))
    waiting = found["chunk"] | found["job"] | ({joining.turn} if joining else set())
    shares = _Shares(db, waiting)
    if last:
        shares.charge(*last)
    turn: Turn | None = None
    work: JobRow | chunks.Claim | None = None
    for due in sorted(waiting, key=lambda each: shares.rank(each, each in found["served"])):
        own = joining is not None and due == joining.turn
        if not own:
            work = _job(db, worker_id, due, joining) if due in found["job"] else None
            work = work or chunks.claim(db, worker_id, (_key == due.key) & (_lane == due.lane))
        if own or work:
            turn = due
            shares.begin(turn)
            break
    shares.save()
    return turn, work


def _job(db: Database, worker_id: str, turn: Turn, joining: Joining | None) -> JobRow | None:
    which = _job_key == turn.key
    if joining:
        # It stands still until the other job ends, so that must be a shorter one.
        whole = GenerationRow.made == GenerationRow.chunks
        shorter = whole & (GenerationRow.chunks < joining.chunks_left)
        which &= (
            select(GenerationRow).where(GenerationRow.id == JobRow.subject_id, shorter).exists()
        )
    return leases.claim(db, "generate", worker_id, among=which)


class _Shares:
    """The seconds that keys and lanes have had. A clock has those of the latest turn's start."""

    def __init__(self, db: Database, turns: set[Turn]) -> None:
        names = {name for turn in turns for pair in turn.shares.items() for name in pair}
        stored = db.connection().execute(_SHARES, {"names": list(names)}).all()
        self._db, self._stored = db, {name: float(seconds) for name, seconds in stored}
        self._least: dict[str, float] = {}
        self._more: dict[str, float] = {}

    def charge(self, turn: Turn, seconds: float) -> None:
        self._more = dict.fromkeys(turn.shares, min(seconds, LONGEST_CHARGE_SECONDS))

    def rank(self, turn: Turn, served: bool) -> tuple[float, str, bool, float, int]:
        """A lane that a worker is serving comes last, so that long chunks do not hold them all."""
        of_key, of_lane = (self._start(*pair) for pair in turn.shares.items())
        return of_key, turn.key, served, of_lane, LANES.index(turn.lane)

    def begin(self, turn: Turn) -> None:
        for name, clock in turn.shares.items():
            self._least[clock] = start = self._start(name, clock)
            self._least[name] = start - self._more.get(name, 0.0)

    def save(self) -> None:
        """In the order of their names, so that two workers never wait for each other."""
        rows = [
            {"share": name, "least": self._least.get(name, 0.0), "more": self._more.get(name, 0.0)}
            for name in sorted({*self._least, *self._more})
        ]
        if rows:
            self._db.flush()
            self._db.connection().execute(_WRITES[self._db.store.engine.name], rows)

    def _start(self, name: str, clock: str) -> float:
        had = self._stored.get(name, 0.0) + self._more.get(name, 0.0)
        return max(had, self._stored.get(clock, 0.0) - CREDIT_SECONDS)
