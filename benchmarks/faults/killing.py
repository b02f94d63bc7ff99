"""One run: users submit jobs while parts of the installation are killed."""

import random
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import Any

import psutil
from sqlalchemy import func, select

from benchmarks.faults import invariants
from benchmarks.faults.users import MIX, NETWORK, Users
from benchmarks.harness.installation import Installation, attempts, installed
from tggan.store import health
from tggan.store.tables import AnswerRow, ChargeRow, HelperRow, JobRow, MeasurementRow

USERS = 4
SHARD_ROWS = 4000  # the users' city then has three shards
ROUNDS = 90  # fewer than its measurement has


@dataclass(frozen=True)
class Outcome:
    faults: list[str]
    kills: dict[str, int]
    jobs: dict[str, int]  # by how they ended, reports included
    jobs_tried_again: dict[str, int]  # by kind
    downloads: dict[str, int]
    draws: int
    measurements: int


def run(
    distributed: bool,
    jobs: int,
    kills: int,
    seed: int,
    appends: int,
    measurements: int,
    training: dict[str, Any] = NETWORK,
) -> Outcome:
    """There are also so many kills while files are added, and amid measurements with a helper."""
    rng = random.Random(seed)
    mix = [kind for kind, share in MIX.items() for _ in range(share)]
    kinds = _shuffled(rng, [*MIX, *mix * jobs][:jobs])
    with installed(
        distributed, 1, trainers=2, lease_seconds=5, shard_rows=SHARD_ROWS
    ) as installation:
        users = Users(installation.owner, training)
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
            for victim in (targets[1:] * appends)[:appends]:
                running.append(_kill_during_append(installation, users, victim, rng))
                victims.append(f"{victim}, during an append")
        # Alone, so that a worker is free to help.
        for number, victim in enumerate(
            ((["trainer"] * 3 + targets[1:-1]) * measurements)[:measurements]
        ):
            running.append(
                _kill_during_measurement(installation, users, victim, 9 + number / 10, rng)
            )
            victims.append(f"{victim}, during a measurement")
        users.faults += [repr(each.exception()) for each in running if each.exception()]
        return _outcome(installation, users, Counter(victims))


def _shuffled(rng: random.Random, items: list[str]) -> list[str]:
    return rng.sample(items, len(items))


def _kill(installation: Installation, victim: str, rng: random.Random) -> None:
    """A worker is replaced by its supervisor. The rest are started again, as an operator would."""
    if victim in ("worker", "trainer"):
        queues = ["train"] * (victim == "trainer")
        for _ in attempts():
            found = [
                each for part in installation.programs.values() for each in part.workers(*queues)
            ]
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


def _kill_during_measurement(
    installation: Installation, users: Users, victim: str, epsilon: float, rng: random.Random
) -> Future[None]:
    _wait_until_idle(installation)
    helped = select(AnswerRow.number).join(HelperRow, HelperRow.series == AnswerRow.series)
    helped = helped.where(HelperRow.summed.is_not(None), AnswerRow.number > rng.randrange(ROUNDS))
    with ThreadPoolExecutor(1) as thread:
        measuring = thread.submit(users.measure, epsilon)
        for _ in attempts():
            with installation.store.read() as db:
                if db.scalar(helped.limit(1)):
                    break
            if measuring.done():
                users.faults.append("A measurement of several shards had no helper.")
                break
        _kill(installation, victim, rng)
    return measuring


def _wait_until_idle(installation: Installation) -> None:
    installation.owner.call("GET", "/readyz")
    for _ in attempts():
        with installation.store.read() as db:
            if not any(health.queue_depths(db).values()):
                break


def _outcome(installation: Installation, users: Users, kills: Counter[str]) -> Outcome:
    _wait_until_idle(installation)
    with installation.store.read() as db:
        jobs = db.scalars(select(JobRow)).all()
        return Outcome(
            faults=[
                *users.faults,
                *invariants.jobs_end_once(db, users),
                *invariants.nothing_is_charged_twice(db),
                *invariants.shards_count_once_and_leave_nothing(db, users),
                *invariants.nothing_is_lost(installation, db, users),
            ],
            kills=dict(kills),
            jobs=dict(Counter(job.status for job in jobs)),
            jobs_tried_again=dict(Counter(job.kind for job in jobs if job.attempt > 1)),
            downloads=dict(users.downloads),
            draws=db.execute(select(func.count(ChargeRow.attempt))).scalar_one(),
            measurements=db.execute(select(func.count(MeasurementRow.key))).scalar_one(),
        )
