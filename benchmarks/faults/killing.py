"""One run: users submit jobs while parts of the installation are killed."""

import random
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

import psutil
from sqlalchemy import func, select

from benchmarks.faults import invariants
from benchmarks.faults.users import MIX, Users
from benchmarks.harness.installation import Installation, attempts, installed
from tggan.store import health
from tggan.store.tables import ChargeRow, JobRow, MeasurementRow

USERS = 4


@dataclass(frozen=True)
class Outcome:
    faults: list[str]
    kills: dict[str, int]
    jobs: dict[str, int]  # by how they ended, reports included
    jobs_tried_again: int
    downloads: dict[str, int]
    draws: int
    measurements: int


def run(distributed: bool, jobs: int, kills: int, seed: int, appends: int = 1) -> Outcome:
    """`appends` is how often each server and program is also killed while a file is added."""
    rng = random.Random(seed)
    mix = [kind for kind, share in MIX.items() for _ in range(share)]
    kinds = _shuffled(rng, [*MIX, *mix * jobs][:jobs])
    with installed(distributed, generators=1, lease_seconds=5) as installation:
        users = Users(installation.owner)
        targets = ["worker", *installation.servers, *installation.programs, "worker"]
        victims = _shuffled(rng, (targets * kills)[:kills])
        with ThreadPoolExecutor(USERS) as threads:
            running = [threads.submit(users.run, kind, rng.getrandbits(32)) for kind in kinds]
            for number, victim in enumerate(victims):
                # The kills keep pace with the users, so that all of them land amid work.
                while sum(each.done() for each in running) < number * (jobs - USERS) // kills:
                    time.sleep(0.05)
                time.sleep(rng.uniform(0.1, 1))
                _kill(installation, victim, rng)
            for victim in _shuffled(rng, [*installation.servers, *installation.programs] * appends):
                running.append(_kill_during_append(installation, users, victim, rng))
                victims.append(f"{victim}, during an append")
        users.faults += [repr(each.exception()) for each in running if each.exception()]
        return _outcome(installation, users, Counter(victims))


def _shuffled(rng: random.Random, items: list[str]) -> list[str]:
    return rng.sample(items, len(items))


def _kill(installation: Installation, victim: str, rng: random.Random) -> None:
    """A worker is replaced by its supervisor. The rest are started again, as an operator would."""
    if victim == "worker":
        for _ in attempts():
            found = [each for part in installation.programs.values() for each in part.workers()]
            with suppress(IndexError, psutil.NoSuchProcess):
                return rng.choice(found).kill()
    part = installation.servers.get(victim) or installation.programs[victim]
    part.kill()
    time.sleep(rng.uniform(0, 1))
    return part.start()


def _kill_during_append(
    installation: Installation, users: Users, victim: str, rng: random.Random
) -> Future[None]:
    with ThreadPoolExecutor(1) as thread:
        appending = thread.submit(users.append, started := Event())
        appending.add_done_callback(lambda _: started.set())
        started.wait()
        time.sleep(rng.uniform(0, 0.5))
        _kill(installation, victim, rng)
    return appending


def _outcome(installation: Installation, users: Users, kills: Counter[str]) -> Outcome:
    installation.owner.call("GET", "/readyz")
    for _ in attempts():
        with installation.store.read() as db:
            if not any(health.queue_depths(db).values()):
                break
    with installation.store.read() as db:
        jobs = db.scalars(select(JobRow)).all()
        return Outcome(
            faults=[
                *users.faults,
                *invariants.jobs_end_once(db, users),
                *invariants.nothing_is_charged_twice(db),
                *invariants.nothing_is_lost(installation, db, users),
            ],
            kills=dict(kills),
            jobs=dict(Counter(job.status for job in jobs)),
            jobs_tried_again=sum(job.attempt > 1 for job in jobs),
            downloads=dict(users.downloads),
            draws=db.execute(select(func.count(ChargeRow.attempt))).scalar_one(),
            measurements=db.execute(select(func.count(MeasurementRow.key))).scalar_one(),
        )
