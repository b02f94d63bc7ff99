"""Give a trained model the spreads within which its plausible versions differ."""

import math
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
    model: Synthesizer, tables: Tables, drawer: Drawer, drawn: Samples
) -> Synthesizer:
    """For a private model, of which `drawn` is one of the drawer's draws."""
    schema, marginals = model.schema, aligned(tables.marginals, model.schema)
    left_out = tables.findings.left_out or 0
    volumes = VolumeSpreads(
        math.hypot(Replay(tables, schema, drawer.scale).total_spread(drawn), left_out),
        spreads.window_spreads(marginals, np.unique(schema.volumes.window)).tolist(),
    )
    if model.trips:
        found = spreads.model_spreads(marginals, model.trips.model, trips_of(schema, drawn))
        model = replace(model, spreads=found)
    return replace(model, schema=replace(schema, spreads=volumes))
