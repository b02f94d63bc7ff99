"""Prometheus metrics. No label holds a name, an id or a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, SummaryMetricFamily
from prometheus_client.registry import Collector

from tggan.store import health
from tggan.store.backend.database import Database, Store
from tggan.store.errors import UnavailableError
from tggan.store.queue import totals, workers
from tggan.store.records import generations
from tggan.store.tables import Queue

NEEDS_A_KEY = b"# Send an owner key to get job times and the count of generated edges too.\n"


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._requests = Counter(
            "tggan_http_requests",
            "Requests that this process answered.",
            ["method", "route", "status"],
            registry=self._registry,
        )
        self._seconds = Histogram(
            "tggan_http_request_seconds",
            "From a request's start to its answer's last byte.",
            ["method", "route"],
            buckets=(0.005, 0.025, 0.1, 0.25, 1, 5, 30, 300),
            registry=self._registry,
        )

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def text(self, store: Store, for_owner: bool) -> bytes:
        shared = generate_latest(_Installation(store, for_owner))
        return generate_latest(self._registry) + shared + (b"" if for_owner else NEEDS_A_KEY)


@dataclass
class _Installation(Collector):
    """Read from the database, so every API process gives the same figures."""

    store: Store
    for_owner: bool

    def collect(self) -> list[Metric]:
        try:
            with self.store.read() as db:
                found = [*_queues(db), *(_work_done(db) if self.for_owner else ())]
        except UnavailableError:
            found = []
        return [GaugeMetricFamily("tggan_database_up", "Whether it answers.", bool(found)), *found]


def _queues(db: Database) -> Iterator[Metric]:
    depth = GaugeMetricFamily("tggan_queue_depth", "Unfinished jobs.", labels=["queue", "status"])
    for labels, count in health.queue_depths(db).items():
        depth.add_metric(labels, count)
    alive = GaugeMetricFamily("tggan_workers", "Workers that are alive.", labels=["queue"])
    for queue in get_args(Queue):
        alive.add_metric([queue], workers.alive(db, queue))
    yield from (depth, alive)
    yield GaugeMetricFamily("tggan_open_streams", "Open streams.", generations.count_streams(db))


def _work_done(db: Database) -> Iterator[Metric]:
    times = SummaryMetricFamily("tggan_job_seconds", "Jobs that ended.", labels=["kind", "status"])
    for labels, (count, seconds) in totals.job_times(db).items():
        times.add_metric(labels, count, seconds)
    yield times
    yield CounterMetricFamily(
        "tggan_edges_generated", "By all workers.", totals.edges_generated(db)
    )
