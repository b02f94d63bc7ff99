import numpy as np
from scipy import stats

from tggan.model.core.hashing import combine, normal, uniform


def test_neighbouring_keys_and_streams_give_independent_numbers():
    keys = combine(7, np.arange(-100, 100)[:, None], np.arange(500))
    assert len(np.unique(keys)) == keys.size
    first, second = uniform(keys), uniform(keys, 1)
    assert 0 < first.min() < first.max() < 1
    assert stats.kstest(first.ravel(), "uniform").pvalue > 0.001
    assert stats.kstest(normal(keys, 2).ravel(), "norm").pvalue > 0.001
    for one, other in ((first, second), (first[1:], first[:-1]), (first[:, 1:], first[:, :-1])):
        table = np.histogram2d(one.ravel(), other.ravel(), 20)[0]
        assert stats.chisquare(table.ravel()).pvalue > 0.001


def test_a_key_does_not_depend_on_what_is_drawn_beside_it():
    assert combine(3, np.arange(10))[4] == combine(3, 4)[0] != combine(4, 3)[0]
