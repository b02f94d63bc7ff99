"""The places of a model without privacy, from exact counts."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.dataset import ENDS, Dataset, UnitRows
from tggan.model.core.places import Places
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Nodes, Schema
from tggan.model.core.shards import Shards
from tggan.model.places.nodes import choose_places
from tggan.model.places.ordered import Ordered
from tggan.model.places.survey import survey_places
from tggan.model.places.tally import ExactTally


def exact_places(dataset: Dataset) -> tuple[Dataset, Nodes, Places]:
    """Without the rows that lie outside the owner's zones."""
    rows = len(dataset.rows)
    whole = Shards.of(UnitRows(dataset, np.arange(rows)))
    shards, nodes, places = choose_places(ExactTally(rows), whole)
    return (
        replace(dataset, rows=shards.read(0, lambda all_: all_.rows.drop_nulls(ENDS))),
        nodes,
        places,
    )


def exact_survey(
    schema: Schema, places: Places, samples: Samples, rows: pl.DataFrame, values: list[Ints]
) -> Places:
    """`rows` has the row of each edge, and `values` its code for each attribute."""
    unit = samples.sample if samples.unit is None else samples.unit[samples.sample]
    window = samples.window[samples.sample]
    order = np.lexsort((window, unit))
    values = [each[order] for each in values]
    ordered = Ordered(rows[order], unit[order], window[order], values)
    return survey_places(ExactTally(len(rows)), schema, places, Shards.of(ordered))
