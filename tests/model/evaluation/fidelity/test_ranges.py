import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.evaluation.fidelity.ranges import ranges


def test_counts_read_as_whole_numbers():
    assert ranges(np.repeat([1.0, 3], [80, 20]))[1] == ["1", "2", "3+"]
    assert ranges(np.repeat([1.0, 3, 60], [80, 15, 5]))[1] == ["1", "2", "3 to 59", "60+"]


def test_lengths_of_time_are_round():
    labels = ranges(np.linspace(1000, 8000, 100), seconds=True)[1]

    assert labels[:4] == ["under 20 min", "20 to 30 min", "30 to 45 min", "45 min to 1 h"]


def test_values_that_differ_late_in_their_digits_are_still_told_apart():
    assert len(set(ranges(np.linspace(47.001, 47.002, 100))[1])) > 10


@given(st.lists(st.floats(-1e12, 1e12), min_size=1), st.booleans())
def test_any_values_get_rising_cuts_and_a_label_for_each_range(values, seconds):
    cuts, labels = ranges(np.array(values), seconds)

    assert (np.diff(cuts) > 0).all()
    assert len(labels) == len(cuts) + 1 >= 2
