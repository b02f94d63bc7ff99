import numpy as np
import pytest

from tggan.model import measures
from tggan.model.measures.continuous import Contacts
from tggan.model.measures.mmd import mmd
from tggan.model.measures.snapshots import Snapshots


def column(*values):
    return np.array(values, dtype=float)[:, None]


def test_two_points_against_two():
    within = np.exp(-1 / 2) + np.exp(-4 / 2)
    across = np.exp(-np.array([4, 16, 1, 9]) / 2).mean()

    assert mmd(column(0, 1), column(2, 4), bandwidth=1) == pytest.approx(within - 2 * across)


def test_it_is_zero_on_average_for_one_distribution_and_grows_with_a_shift():
    draws = np.random.default_rng(0).normal(size=(200, 2, 20, 3))
    same, near, far = (np.mean([mmd(x, y + shift) for x, y in draws]) for shift in (0, 0.5, 2))

    assert abs(same) < 0.003
    assert 0.02 < near < far


def test_the_default_bandwidth_takes_away_the_unit():
    x, y = column(0, 1, 3), column(2, 4, 5)

    assert mmd(x * 1e-5 + 900, y * 1e-5 + 900) == pytest.approx(mmd(x, y))


def test_constant_sides_are_alike_or_apart():
    assert mmd(column(1, 1), column(1, 1)) == 0
    assert mmd(column(1, 1), column(1.001, 1.001)) > 1


def test_a_shorter_histogram_is_padded_and_undefined_rows_are_left_out():
    wide = np.array([[1.0, 0], [2, 1]])

    assert mmd(column(1, np.nan, 3), wide) == mmd(np.array([[1.0, 0], [3, 0]]), wide)
    assert mmd(column(1, np.nan), wide) is None


def test_the_measures_import_from_their_package():
    assert measures.mmd is mmd
    assert (measures.Contacts, measures.Snapshots) == (Contacts, Snapshots)
    assert not hasattr(measures, "Snapshot")
