"""However many are drawn at once, a share gives the same choice."""

import numpy as np
import pytest

from tggan.model.marginals.sampling.distributions import Distributions


@pytest.mark.parametrize("draws", [3, 900, 40_000])
@pytest.mark.parametrize(("rows", "width"), [(1, 1), (1, 300), (7, 2), (40, 128), (600, 129)])
def test_a_share_gives_the_choice_at_which_the_total_passes_it(rows, width, draws):
    rng = np.random.default_rng([rows, width, draws])
    # Whole weights with a sum of 4096, so that shares fall exactly on totals and on steps.
    weights = rng.multinomial(4096, rng.dirichlet(np.full(width, 0.2), rows))
    row, points = rng.integers(rows, size=draws), rng.integers(8192, size=draws) / 2
    drawn = Distributions(weights.astype(float)).draw(row, (points / 4096).astype(np.float32))
    assert (drawn == (weights.cumsum(1)[row] > points[:, None]).argmax(1)).all()
