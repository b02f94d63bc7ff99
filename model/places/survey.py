"""Ask a tally for all that the points are drawn from, besides the places themselves."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.places import Places
from tggan.model.core.schema import Schema
from tggan.model.core.shards import Shards
from tggan.model.places.detours import count_detours
from tggan.model.places.legs import RETURNS, TABLES, Journeys
from tggan.model.places.ordered import Ordered
from tggan.model.places.stations import count_stations
from tggan.model.places.tally import Tally

PARTS = {"distances": 0.2, "distances by duration": 0.4, "speeds": 0.15, "gaps": 0.2, RETURNS: 0.05}


def survey_places(tally: Tally, schema: Schema, places: Places, shards: Shards[Ordered]) -> Places:
    layout, shapes = schema.layout, {name: shape for name, (shape, _) in TABLES.items()}
    if not layout.having("end_time"):
        del shapes["distances by duration"], shapes["speeds"]
    if not layout.having("person", "sample"):
        del shapes["gaps"]
    if schema.people_last and not layout.person_is_vehicle:
        shapes[RETURNS] = (1, 2)
    total, legs = sum(PARTS[name] for name in shapes), shards.beside(_legs, places, list(shapes))
    tables = {
        name: tally.count("distances", name, PARTS[name] / total, legs, itemgetter(name), shape)
        for name, shape in shapes.items()
    }
    return replace(
        places,
        counts={name: table.values.ravel().tolist() for name, table in tables.items()},
        noise={name: table.sigma for name, table in tables.items()},
        stations=count_stations(tally, schema, shards),
        detours=count_detours(tally, shards) if layout.having("distance") else None,
    )


def _legs(shard: Ordered, places: Places, tables: list[str]) -> dict[str, tuple[Ints, Ints]]:
    """For each table, the unit and the cell of each leg."""
    journeys = Journeys(shard.unit, shard.window, np.array(places.node)[shard.place], shard.seconds)
    cells, unit = journeys.cells(shard.points), shard.unit.repeat(2)
    if RETURNS in tables:
        cells[RETURNS] = journeys.returns(shard.points)
    return {name: (unit, cells[name].ravel()) for name in tables}
