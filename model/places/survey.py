"""Ask a tally for all that the points are drawn from, besides the places themselves."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.places import Places
from tggan.model.core.schema import Schema
from tggan.model.places.detours import count_detours
from tggan.model.places.legs import RETURNS, TABLES, Journeys
from tggan.model.places.nodes import PLACE_KEYS, points_of
from tggan.model.places.stations import count_stations
from tggan.model.places.tally import Tally

PARTS = {"distances": 0.2, "distances by duration": 0.4, "speeds": 0.15, "gaps": 0.2, RETURNS: 0.05}


def survey_places(
    tally: Tally,
    schema: Schema,
    places: Places,
    rows: pl.DataFrame,
    unit: Ints,
    window: Ints,
    values: list[Ints],
) -> Places:
    """The rows are in order of unit and time. `values` has their codes for each attribute."""
    layout, points, place = schema.layout, points_of(rows), rows.select(PLACE_KEYS).to_numpy()
    seconds = np.full(len(rows), np.nan)
    if "end_time" in rows:
        seconds = (rows["end_time"] - rows["time"]).to_numpy()
    journeys = Journeys(unit, window, np.array(places.node)[place], seconds)
    cells, shapes = journeys.cells(points), {name: shape for name, (shape, _) in TABLES.items()}
    if "end_time" not in rows:
        del cells["distances by duration"], cells["speeds"]
    if not layout.having("person", "sample"):
        del cells["gaps"]
    if schema.people_last and not layout.person_is_vehicle:
        cells[RETURNS], shapes[RETURNS] = journeys.returns(points), (1, 2)
    total = sum(PARTS[name] for name in cells)
    tables = {
        name: tally.count(
            "distances", name, PARTS[name] / total, unit.repeat(2), cell.ravel(), shapes[name]
        )
        for name, cell in cells.items()
    }
    return replace(
        places,
        counts={name: table.values.ravel().tolist() for name, table in tables.items()},
        noise={name: table.sigma for name, table in tables.items()},
        stations=count_stations(tally, schema, rows, unit, place, values),
        detours=count_detours(tally, rows, journeys, points) if layout.having("distance") else None,
    )
