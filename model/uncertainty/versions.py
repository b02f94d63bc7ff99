"""Give a trained model the spreads within which its plausible versions differ."""

from dataclasses import replace

import numpy as np

from tggan.model.core.samples import Samples
from tggan.model.core.schema import VolumeSpreads
from tggan.model.marginals.exact import trips_of
from tggan.model.privacy.tables import Tables
from tggan.model.synthesizer import Synthesizer
from tggan.model.uncertainty import spreads
from tggan.model.uncertainty.drawing import Drawer
from tggan.model.uncertainty.replaying import Replay, aligned


def with_versions(
    model: Synthesizer, tables: Tables, drawer: Drawer, drawn: Samples | None = None
) -> Synthesizer:
    """For a private model. `drawn` saves a draw."""
    schema, marginals = model.schema, aligned(tables.marginals, model.schema)
    drawn = drawer.draw(model) if drawn is None else drawn
    volumes = VolumeSpreads(
        Replay(tables, schema, drawer.scale).volume_variance(drawn) ** 0.5,
        spreads.window_spreads(marginals, np.unique(schema.volumes.window)).tolist(),
    )
    if model.trips:
        found = spreads.model_spreads(marginals, model.trips.model, trips_of(schema, drawn))
        model = replace(model, spreads=found)
    return replace(model, schema=replace(schema, spreads=volumes))
