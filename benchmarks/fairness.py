"""How much longer one key's requests take while another key floods the service.

    python -m benchmarks.fairness [--distributed] [--edges 1000 500000] [--workers 2]

The other key keeps 12 loops of `?samples=1` and 40 stored results going. Each figure is the median
of a few requests, from the call to the last byte of a stream, or to a stored result's success.
It exits with 1 if any takes over 4 times as long as alone.
"""

import argparse
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from typing import Any

from benchmarks.harness.installation import Caller, attempts, installed
from tggan.model.simulation.city import simulate_city

LOOPS, RESULTS, RESULT_EDGES = 12, 40, 3_000_000
MOST_TIMES = 4
POLL_SECONDS, BETWEEN_SECONDS = 0.02, 0.2


def stream(caller: Caller, request: dict[str, Any]) -> None:
    path = f"/v1/models/{request['model_id']}/edges"
    with caller.http.stream("GET", path, params={"scale": request["scale"]}) as response:
        for _ in response.raise_for_status().iter_raw():
            pass


def store(caller: Caller, request: dict[str, Any]) -> None:
    job = caller.call("POST", "/v1/generations", json=request)["links"]["job"]
    while (status := caller.call("GET", job)["status"]) != "succeeded":
        if status not in ("queued", "running"):
            raise RuntimeError(f"A stored result ended as {status}.")
        time.sleep(POLL_SECONDS)


def median_seconds(call: Callable[..., None], *arguments: object, repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        time.sleep(BETWEEN_SECONDS)
        began = time.perf_counter()
        call(*arguments)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def loops(port: int, key: str, path: str, over: Event, served: "Synchronized[int]") -> None:
    """On http.client, which takes little CPU. They do not pause, even when they are refused."""

    def loop(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while not over.is_set():
                connection.request("GET", path, headers={"Authorization": f"Bearer {key}"})
                response = connection.getresponse()
                content = response.read()
                if response.status not in (200, 429):
                    raise RuntimeError(f"{response.status} {content.decode()}")
                with served.get_lock():
                    served.value += response.status == 200

    with ThreadPoolExecutor(LOOPS) as threads:
        list(threads.map(loop, range(LOOPS)))


@contextmanager
def flooding(url: str, key: str, request: dict[str, Any]) -> Iterator[None]:
    """Fails unless the flood lasts throughout the block."""
    caller, context = Caller(url, key), multiprocessing.get_context("spawn")
    over, served = context.Event(), context.Value("i", 0)
    path = f"/v1/models/{request['model_id']}/edges?samples=1"
    process = context.Process(
        target=loops, args=(caller.http.base_url.port, key, path, over, served), daemon=True
    )
    for _ in range(RESULTS):
        caller.call("POST", "/v1/generations", json=request)
    process.start()
    next(_ for _ in attempts() if served.value >= LOOPS or not process.is_alive())
    yield
    results = caller.call("GET", "/v1/generations")["items"]
    over.set()
    process.join()
    left = sum(each["status"] in ("queued", "running") for each in results)
    made = sum(each["edges"] for each in results)
    print(f"The flood got {served.value:,} streams and {made:,} stored edges; {left} results left")
    if process.exitcode or left < RESULTS // 2:
        raise SystemExit("The flood ended before the measurement did.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--distributed", action="store_true", help="on Postgres, Celery and S3")
    parser.add_argument("--edges", type=int, nargs="+", default=[1000, 500_000])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with installed(args.distributed, args.workers) as installation:
        owner = installation.owner
        trips = simulate_city(people=1500, days=7, stops=30).write_csv()
        dataset = owner.call("POST", "/v1/datasets", content=trips)
        model = owner.call("POST", "/v1/models", json={"dataset_id": dataset["id"]})
        owner.finish(model["job_id"])
        names = ["flooding", "quiet"]
        flood, quiet = (
            owner.call("POST", "/v1/keys", json={"name": name, "role": "consumer"})["key"]
            for name in names
        )
        owner.call("POST", f"/v1/models/{model['id']}/release", json={"to": names})
        for job in owner.call("GET", "/v1/jobs")["items"]:
            owner.wait(job["id"])
        url = str(owner.http.base_url)
        caller = Caller(url, quiet)

        def request(edges: int) -> dict[str, Any]:
            return {"model_id": model["id"], "scale": edges / dataset["edges"]}

        def measure() -> dict[tuple[str, int], float]:
            return {
                (name, edges): median_seconds(call, caller, request(edges), repeats=args.repeats)
                for edges in args.edges
                for name, call in (("Stream", stream), ("Stored result", store))
            }

        store(caller, request(500_000 * args.workers))  # every worker loads the model
        alone = measure()
        with flooding(url, flood, request(RESULT_EDGES)):
            flooded = measure()
    for (name, edges), seconds in alone.items():
        then = flooded[name, edges]
        print(
            f"{name} of {edges:,} edges: {seconds:.3f} s alone, {then:.3f} s in the flood, "
            f"{then / seconds:.1f} times"
        )
    raise SystemExit(any(flooded[each] > MOST_TIMES * alone[each] for each in alone))


if __name__ == "__main__":
    main()
