"""The short, seeded form of the fault benchmark."""

import pytest

from benchmarks.faults import full_disk, killing


@pytest.mark.parametrize(
    ("distributed", "kills"), [(True, 6), (False, 3)], ids=["celery", "embedded"]
)
@pytest.mark.timeout(600)
def test_nothing_is_lost_or_done_twice_while_every_part_is_killed(distributed, kills):
    outcome = killing.run(
        distributed,
        jobs=8,
        kills=kills,
        seed=0,
        appends=int(not distributed),
        measurements=int(distributed),
    )
    assert outcome.faults == []
    assert outcome.jobs["succeeded"] >= 7


def test_a_full_disk_gives_a_clear_error_and_no_damage():
    if not full_disk.possible():
        pytest.skip("a small disk needs unshare and user namespaces")
    assert full_disk.run() == []
