"""A table as GeoJSON (RFC 7946): a point for each node, or a line for each pair."""

from io import BytesIO

import numpy as np
import polars as pl

from tggan.model.core.attributes import codes_of
from tggan.model.core.schema import Nodes
from tggan.model.errors import InputError

MEDIA_TYPE = "application/geo+json"


def feature_collection(table: pl.DataFrame, nodes: Nodes) -> bytes:
    """Each row is a feature. One whose node has no coordinates has no geometry."""
    ends, places = [end for end in ("source", "target") if end in table], nodes.coordinates()
    if not ends:
        raise InputError("GeoJSON needs places. Add source, target or both to by.", "by")
    if places is None:
        raise InputError(
            "This model's nodes have no coordinates. Choose another format, or ask its owner to "
            "train it with a table of nodes that has lat and lon.",
            "format",
        )
    places = np.vstack([places, [np.nan, np.nan]])  # for a node that the model does not have
    at = np.stack([places[codes_of(table[end], nodes.names), ::-1] for end in ends], axis=1)
    kind, shapes = ("Point", at[:, 0]) if len(ends) == 1 else ("LineString", at)
    geometry = pl.struct(type=pl.lit(kind), coordinates=pl.Series(shapes))
    features = table.select(
        type=pl.lit("Feature"),
        geometry=pl.when(pl.Series(np.isfinite(at.sum((1, 2))))).then(geometry),
        properties=pl.struct(pl.all()),
    )
    file = BytesIO()
    features.head(len(table)).write_json(file)
    return b'{"type":"FeatureCollection","features":' + file.getvalue() + b"}"
