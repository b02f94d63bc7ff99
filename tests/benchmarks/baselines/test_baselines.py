import numpy as np
import pytest

from benchmarks.baselines.blocks import BlockModel
from benchmarks.baselines.resampling import resample_edges
from tests.model.engines.adversarial.toys import gaps, samples_of, scattered


def edges(samples):
    return list(zip(samples.source, samples.target, samples.tick, strict=True))


def test_resampling_keeps_edges_and_sizes_but_not_what_goes_together():
    real = samples_of([[(0, 1, 5), (1, 2, 9)], [(3, 4, 1), (4, 5, 7)]])
    made = resample_edges(real, 2000, np.random.default_rng(0))
    assert made.lengths.tolist() == [2] * 2000
    assert set(edges(made)) == set(edges(real))
    assert (gaps(made) >= 0).all()
    mixed = np.diff((made.source < 3).reshape(-1, 2))
    assert mixed.mean() == pytest.approx(0.5, abs=0.04)


def test_the_block_model_finds_two_groups_that_are_active_at_different_times():
    rng = np.random.default_rng(0)
    pairs = [(a + 4 * late, b + 4 * late, 10 + 60 * late) for late in (0, 1)
             for a in range(4) for b in range(4)]  # fmt: skip
    real = samples_of([np.array(pairs)[rng.random(32) < 0.5] for _ in range(200)])
    made = BlockModel.fit(real, 8, 100, snapshots=2, classes=2).draw(500, rng)
    late = made.tick == 75
    assert set(made.tick) == {25, 75}
    assert ((made.source >= 4) == late).mean() > 0.99
    assert ((made.target >= 4) == late).mean() > 0.99
    assert made.lengths.mean() == pytest.approx(16, abs=0.6)
    assert (gaps(made) >= 0).all()


@pytest.mark.parametrize("count", [1, 30])
def test_the_block_model_gives_no_empty_sample_for_sparse_data(count):
    model = BlockModel.fit(scattered(count, longest=1), 9, 100, snapshots=6)
    made = model.draw(300, np.random.default_rng(0))
    assert len(made.lengths) == 300
    assert made.lengths.min() == 1
