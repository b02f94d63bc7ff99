import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.stores import add_stored, drain, fresh, opened, plan_of, trained
from tggan.model.errors import TooLargeError
from tggan.model.writing.sizes import estimate
from tggan.store.backend.files import RESERVED_BYTES
from tggan.store.errors import DiskFullError
from tggan.store.queue import jobs
from tggan.store.records import generations


def test_a_keys_results_count_against_its_quota_until_they_are_gone(tmp_path, database_url):
    with opened(tmp_path, database_url=database_url, max_stored_bytes=10**6) as store:
        model = trained(store)
        samples = int(
            0.4 * 10**6 / estimate(plan_of(store, model, samples=1000), "csv").file * 1000
        )

        def add(key="a"):
            with suppress(TooLargeError):
                return add_stored(store, model, key=key, samples=samples)

        with ThreadPoolExecutor(4) as threads:
            cancelled, finished = filter(None, threads.map(add, "aaaa"))
        with store.write() as db:
            jobs.cancel(db, cancelled.job_id)
        drain(store, "generate")
        assert fresh(store, finished).size == pytest.approx(400_000, rel=0.2)
        assert [bool(add(key)) for key in "aab"] == [True, False, True]
        with store.write() as db:
            generations.delete(db, finished.id)
        assert add()
        with pytest.raises(TooLargeError, match=r"quota of 1.0 MB.*MAX_STORED_BYTES") as refusal:
            add_stored(store, model, key="c", samples=3 * samples)
        assert refusal.value.field == "samples"


def test_the_disk_is_promised_only_once_and_never_all_to_one_key(tmp_path, monkeypatch):
    with opened(tmp_path) as store:
        model = trained(store)
        needed = sum(estimate(plan_of(store, model, samples=10**6), "csv"))
        disk = shutil.disk_usage(tmp_path)._replace(
            total=10**12, free=RESERVED_BYTES + 4.5 * needed
        )
        monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)

        def add(key):
            with suppress(DiskFullError):
                return add_stored(store, model, key=key, samples=10**6)

        assert [bool(add(key)) for key in "aaaabbc"] == [True] * 3 + [False, True, False, False]
