"""A large upload, and what it does to other requests.

    python -m benchmarks.upload FILE [--query OPTIONS]

`tggan simulate --people 100000 --days 91 --out FILE` makes about ten million rows.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import service


def main() -> None:
    args = service.arguments(__doc__).parse_args()
    with service.running(args) as tggan, ThreadPoolExecutor(1) as thread:
        other, api = tggan.client(tggan.key), tggan.processes()[0]
        other.get("/v1/jobs").raise_for_status()
        before, waits = api.memory_info().rss / service.MEGABYTE, []
        with service.peak_memory(tggan) as peak:
            began, upload = time.perf_counter(), thread.submit(service.upload, tggan, args)
            while not upload.done():
                waits.append(other.get("/v1/jobs").raise_for_status().elapsed.total_seconds())
                time.sleep(0.02)
            seconds = time.perf_counter() - began
        after = api.memory_info().rss / service.MEGABYTE
        print(f"{upload.result()['edges']:,} edges in {seconds:.1f} s")
    print(f"The largest process peaked at {peak.largest:,.0f} MB")
    print(f"The API held {before:,.0f} MB before, {peak.api:,.0f} at most and {after:,.0f} after")
    print(f"The slowest of {len(waits):,} other requests took {max(waits) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
