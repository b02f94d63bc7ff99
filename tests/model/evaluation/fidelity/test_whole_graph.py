import polars as pl

from tests.model.engines.ties.graphs import chats
from tests.model.making import dataset_of
from tggan.model.evaluation.fidelity.whole_graph import overall, whole_graph
from tggan.model.time.windows import choose_timeline

REAL = dataset_of(chats())


def measured(rows, dataset=REAL):
    return whole_graph(dataset, rows, choose_timeline(dataset))


def test_the_same_graph_under_other_names_has_no_error():
    renamed = REAL.rows.with_columns(pl.col("source", "target").cast(pl.String).str.reverse())
    assert max(each.error for each in measured(renamed)) < 1e-9


def test_windows_that_are_each_real_but_in_another_order_are_seen_through():
    day = pl.col("time") // 86_400
    mixed = REAL.rows.with_columns(
        pl.col("time") + ((day - day.min()) * 23 % 56 - (day - day.min())) * 86_400
    )
    grades = {each.name: each.grade for each in measured(mixed)}
    assert (grades["recurrence"], grades["lifetime"], grades["triangles"]) == (
        "poor",
        "poor",
        "good",
    )
    assert overall(measured(mixed)) != "good"


def test_many_samples_are_no_whole_graph():
    days = dataset_of(chats().with_columns(sample=pl.col("time").dt.epoch("d")))
    assert measured(days.rows, days) == []
