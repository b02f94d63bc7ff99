"""Polls and streams at once, during a training.

    python -m benchmarks.load FILE [--pollers 50] [--streams 8] [--seconds 20] [--pause 0.25]

Each poller asks for the training's job, waits for the answer, and pauses. Each streamer downloads
one CSV after another, in a separate process from the pollers. Any error ends the benchmark.
"""

import argparse
import http.client
import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import measuring

STREAM_EDGES = 300_000


@dataclass(frozen=True)
class Clients:
    """On http.client, which takes little of the CPU that the service needs."""

    port: int
    key: str
    path: str
    count: int
    pause: float

    def run(self, seconds: float) -> list[tuple[float, int]]:
        """The seconds and the lines of every call."""
        with ThreadPoolExecutor(self.count) as threads:
            ends = [time.perf_counter() + seconds] * self.count
            return [call for calls in threads.map(self._repeat, ends) for call in calls]

    def _repeat(self, end: float) -> list[tuple[float, int]]:
        calls = []
        time.sleep(random.uniform(0, self.pause))
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            while (began := time.perf_counter()) < end:
                connection.request(
                    "GET", self.path, headers={"Authorization": f"Bearer {self.key}"}
                )
                response, lines = connection.getresponse(), 0
                if response.status != 200:
                    raise RuntimeError(f"{response.status} {response.read().decode()}")
                while piece := response.read(1 << 20):
                    lines += piece.count(b"\n")
                calls.append((time.perf_counter() - began, lines))
                time.sleep(self.pause)
        return calls


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path, help="an edge list")
    parser.add_argument("--query", default="", help="the upload's options, as a=b&c=d")
    parser.add_argument("--database-url", help="an empty database; SQLite by default")
    parser.add_argument("--max-steps", type=int, help="cuts trainings short, for a quick try")
    parser.add_argument("--pollers", type=int, default=50)
    parser.add_argument("--streams", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--pause", type=float, default=0.25, help="between a poller's calls")
    args = parser.parse_args()
    with measuring.running(args.database_url) as tggan:
        dataset = measuring.upload(tggan, args.file, args.query)
        model = tggan.train(dataset, epsilon=None, options={"max_steps": args.max_steps})
        measuring.settle(tggan)
        path = f"{model['links']['edges']}?scale={STREAM_EDGES / dataset['edges']}"
        streamers = Clients(tggan.port, tggan.key, path, args.streams, 0)
        with (
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
            measuring.training_meanwhile(tggan, dataset) as job,
        ):
            process.submit(streamers.run, 0).result()
            streaming = process.submit(streamers.run, args.seconds)
            polls = Clients(tggan.port, tggan.key, job, args.pollers, args.pause).run(args.seconds)
            streams = streaming.result()
    median, high, worst = np.percentile([seconds * 1000 for seconds, _ in polls], [50, 99, 100])
    print(f"{len(polls):,} polls by {args.pollers} clients, with no error")
    print(f"Median {median:.0f} ms, 99th percentile {high:.0f} ms, worst {worst:.0f} ms")
    delivered = sum(lines - 1 for _, lines in streams)
    print(f"{len(streams)} whole streams by {args.streams} clients, of {delivered:,} edges in all")


if __name__ == "__main__":
    main()
