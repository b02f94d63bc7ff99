"""The short, seeded form of the fault benchmark."""

import pytest

from benchmarks.faults import full_disk, killing
from benchmarks.faults.users import MARGINALS, NETWORK


@pytest.mark.parametrize(
    ("distributed", "kills", "training"),
    [(True, 6, NETWORK), (False, 3, MARGINALS)],
    ids=["celery", "embedded"],
)
@pytest.mark.timeout(600)
def test_nothing_is_lost_or_done_twice_while_every_part_is_killed(distributed, kills, training):
    outcome = killing.run(
        distributed,
        jobs=8,
        kills=kills,
        seed=0,
        appends=int(not distributed),
        measurements=int(distributed),
        training=training,
    )
    assert outcome.faults == []
    assert outcome.jobs["succeeded"] >= 7


def test_a_full_disk_gives_a_clear_error_and_no_damage():
    if not full_disk.possible():
        pytest.skip("a small disk needs unshare and user namespaces")
    assert full_disk.run() == []
