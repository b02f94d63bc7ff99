"""What the release gate knows of a stored dataset or model."""

import polars as pl

from tggan.model.core.layout import Layout
from tggan.model.core.schema import Schema
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.release.gate import Candidate, Screening
from tggan.model.privacy.release.guarantee import Guarantee
from tggan.model.reading.errors import quoted
from tggan.model.reading.roles.column_names import ColumnName
from tggan.model.reading.roles.doubts import Doubt, doubts_of_nodes, may_name_ids
from tggan.store.backend import documents
from tggan.store.backend.database import Database
from tggan.store.tables import DatasetRow, ModelRow


def of_dataset(dataset: DatasetRow) -> Screening:
    reading = documents.load(ReadOptions, dataset.options)
    if "doubts" in dataset.summary:
        doubts = [documents.load(Doubt, doubt) for doubt in dataset.summary["doubts"]]
    else:
        doubts = _doubts_of_first_release(dataset, reading)
    return Screening(reading, tuple(doubts))


def candidate(db: Database, model: ModelRow, schema: Schema) -> Candidate:
    """A trained model. One of release 0.1.0 relies on its dataset, for as long as that lasts."""
    screening = Screening()
    if model.screening is not None:
        screening = documents.load(Screening, model.screening)
    elif model.dataset_id and (dataset := db.get(DatasetRow, model.dataset_id)):
        screening = of_dataset(dataset)
    if model.guarantee is None:
        return Candidate(schema.layout, None, False, screening, schema.nodes)
    guarantee = documents.load(Guarantee, model.guarantee)
    public = guarantee.accuracy.public_nodes
    return Candidate(schema.layout, guarantee.unit, public, screening, schema.nodes)


def _doubts_of_first_release(dataset: DatasetRow, reading: ReadOptions) -> list[Doubt]:
    """Release 0.1.0 kept no doubts and no ignored cells, so names and its notes must do."""
    layout, summary = documents.load(Layout, dataset.layout), dataset.summary
    ends = [column.name for column in layout.having("source", "target")]
    nodes = pl.Series([row.get(end) for row in summary["preview"] for end in ends], dtype=pl.String)
    doubts = list(doubts_of_nodes(layout, nodes))
    riders = any(not ColumnName.of(each.name).carrier for each in layout.having("person"))
    for column in () if riders or reading.person is not None else layout.having("ignored"):
        name, title = ColumnName.of(column.name), f"Column {quoted(column.name)}"
        noted = f"{title} holds values that recur" in " ".join(summary["notes"])
        if (name.is_id_of_person and not name.carrier) or (noted and may_name_ids(name)):
            doubts.append(Doubt("rider_ids", column.name, f"{title} may hold travellers' ids."))
    return doubts
