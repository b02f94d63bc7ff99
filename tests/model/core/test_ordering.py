import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.core.ordering import firsts_of_runs, order_by


@given(st.lists(st.tuples(st.integers(-2, 2), st.integers(0, 3)), max_size=60))
def test_rows_are_ordered_as_tuples_are_and_ties_keep_their_order(rows):
    keys = np.array(rows, np.int64).reshape(-1, 2).T
    order = order_by(*keys)
    assert order.tolist() == sorted(range(len(rows)), key=rows.__getitem__)
    firsts = firsts_of_runs(*keys[:, order])
    assert [rows[row] for row in order[firsts]] == sorted(set(rows))
