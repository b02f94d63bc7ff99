"""A measurement is charged, so whatever rows it read, its tables must give a model."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.making import rows_of
from tests.model.privacy.riders import dataset_of, tables_of, with_nodes
from tests.model.privacy.test_sensitivity import frame, trips
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.privacy.accounting.shortfall import NothingKeptError
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.tables import Tables
from tggan.model.synthesizer import Synthesizer
from tggan.model.training import train_privately

OPTIONAL = ["sample", "end_time", "pass", "fare", "from", "to"]
COPIES = 60  # of each person


@settings(max_examples=25)
@given(
    drawn=st.lists(trips.map(lambda row: (*row[:-1], min(row[-1], 3))), min_size=1, max_size=12),
    without=st.sets(st.sampled_from(OPTIONAL)),
    unit=st.sampled_from(["person", "person", "sample", "row"]),
    window=st.sampled_from([None, "6h"]),
    epsilon=st.sampled_from([3.0, 100.0]),
    public=st.booleans(),
)
def test_any_tables_give_valid_samples(drawn, without, unit, window, epsilon, public):
    crowd = [
        (person * COPIES + copy, sample * COPIES + copy, *rest)
        for person, sample, *rest in drawn
        for copy in range(COPIES)
    ]
    listed = {"node": ["A", "B", "C", "Z"], "lat": [1.0, 1.1, 1.1, None], "lon": [2.0, 2, 2, None]}
    dataset = with_nodes(dataset_of(frame(crowd).drop(without), window=window), listed, public)
    try:
        tables = Tables.from_bytes(tables_of(dataset, unit, epsilon).to_bytes())
    except NothingKeptError:
        return
    assert guarantee_of(tables).accuracy.volume > 0
    model = train_privately(
        tables.marginals, TrainingOptions(seed=0), MarginalsOptions(max_steps=2)
    )
    made = rows_of(Synthesizer.from_bytes(model.to_bytes()), samples=7)
    assert made["sample"].n_unique() == 7
    assert made.select("source", "target", "time").null_count().sum_horizontal().item() == 0
    if "end_time" in made:
        assert (made["end_time"] >= made["time"]).all()
