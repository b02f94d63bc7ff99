import pytest

from tests.model.forecasting.graphs import habits, snapshots_of
from tggan.model.errors import InputError
from tggan.model.forecasting.synthetic import OPTIONS, compare
from tggan.model.forecasting.training import begin


def transfer(real, synthetic):
    sides = (snapshots_of(edges, 120) for edges in (real, synthetic))
    return compare(*sides, begin(OPTIONS))


def test_a_perfect_copy_is_as_good_as_the_real_data():
    found = transfer(habits(), habits())
    assert found.ratio == 1
    assert found.synthetic_alone == found.trained_on_real > 0.7


def test_the_right_habits_among_the_wrong_nodes_teach_but_do_not_forecast():
    found = transfer(habits(), habits(seed=1))
    assert found.ratio == pytest.approx(1, abs=0.03)
    assert found.synthetic_alone < 0.15


def test_data_without_the_real_rhythm_teaches_less():
    real = [(node, (node + 1 + step % 2) % 120, step) for node in range(120) for step in range(24)]
    assert transfer(real, habits(snapshots=24)).ratio < 0.9


def test_nothing_to_learn_from_is_said():
    with pytest.raises(InputError, match="no links before"):
        transfer(habits(), [(0, 1, 11)])
