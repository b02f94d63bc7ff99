import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tggan.model.forecasting.events.history.events import Events, Triples
from tggan.model.forecasting.events.history.features import History
from tggan.model.forecasting.events.history.streams import Stream

NODES = pl.Series(list("abcdefghijkl"))
EDGE = st.tuples(st.sampled_from(list(NODES)), st.sampled_from(list(NODES)), st.integers(0, 12))
EDGES = st.lists(EDGE, min_size=1, max_size=60)
QUICK = settings(max_examples=40, derandomize=True, deadline=None)


def features(edges, time, directed, pairs=None):
    """Of all pairs from the whole history, or of these from the edges around them."""
    rows = pl.DataFrame(edges, ["source", "target", "time"], orient="row").cast({"time": float})
    events = Events.of(rows, directed, NODES)
    ends = np.divmod(np.arange(len(NODES) ** 2) if pairs is None else pairs, len(NODES))
    source, target = events.numbers(NODES)[np.array(ends)]
    triples = Triples(source, target, np.full(len(source), float(time)))
    return History(events if pairs is None else events.around(triples), 12).features(triples)


@QUICK
@given(EDGES, EDGES, st.integers(0, 13), st.booleans())
def test_no_feature_depends_on_an_edge_at_or_after_its_time(edges, others, time, directed):
    past = [edge for edge in edges if edge[2] < time]
    future = [
        (source, "stranger" if later % 3 == 1 else target, time + later)
        for source, target, later in others
    ]
    found = features(edges, time, directed)
    assert np.isfinite(found).all()
    assert np.array_equal(found, features(future + past[::-1], time, directed))
    if time:
        assert not np.array_equal(found, features([*edges, ("a", "b", time - 0.5)], time, directed))


@QUICK
@given(EDGES, st.integers(0, 13), st.integers(0, len(NODES) ** 2 - 1), st.booleans())
def test_the_edges_around_a_pair_give_the_same_features_as_all(edges, time, pair, directed):
    alone = features(edges, time, directed, np.array([pair]))
    assert np.allclose(alone[:, 0], features(edges, time, directed)[:, pair], atol=1e-5)


def test_a_running_sum_is_that_of_the_keys_earlier_events():
    rng = np.random.default_rng(0)
    key, tick, weight = (
        rng.integers(5, size=200),
        np.sort(rng.integers(50, size=200)),
        rng.random(200),
    )
    stream = Stream(key, tick, 50)
    sums = stream.sums(stream.tick, [7], stream.of_rows(weight))[:, 0]
    for asked, now in rng.integers((6, 51), size=(50, 2)):
        row, own = stream.before(asked, now), (key == asked) & (tick < now)
        expected = (weight * np.exp((tick - now) / 7))[own].sum()
        assert np.isclose(sums[row] * np.exp((stream.tick[row] - now) / 7), expected, rtol=1e-4)
