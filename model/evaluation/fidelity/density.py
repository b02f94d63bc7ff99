"""Data for the report's map of where trips start, where the places are coordinates."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.geo import to_km
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.report import Density

FEWEST_SQUARES, MOST_SQUARES = 8, 48  # along a side of the map
TRIPS_IN_A_SQUARE = 5
FAR = 4  # times the distance from the middle within which most trips start


def density(comparison: Comparison) -> Density | None:
    """The view is of the real trips, but for a few that are far from the others."""
    edges = comparison.edges
    if not all("source_lat" in side for side in edges):
        return None

    def degrees(side: pl.DataFrame) -> Floats:
        return side.select("source_lat", "source_lon").to_numpy()

    middle = np.median(degrees(edges.real), axis=0)
    real = to_km(degrees(edges.real) - middle, middle[0])
    away = np.linalg.norm(real, axis=1)
    low, high = np.quantile(real[away <= FAR * np.quantile(away, 0.7)], [0.001, 0.999], axis=0)
    km = max(float((high - low).max()) * 1.05, 0.1)
    count = int(np.clip(np.sqrt(len(real) / TRIPS_IN_A_SQUARE), FEWEST_SQUARES, MOST_SQUARES))

    def squares(side: pl.DataFrame) -> list[tuple[int, int, float]]:
        offsets = to_km(degrees(side) - middle, middle[0]) - (low + high) / 2
        cuts = np.linspace(-km / 2, km / 2, count + 1)
        counts = np.histogram2d(-offsets[:, 0], offsets[:, 1], [cuts, cuts])[0]
        rows, columns = np.nonzero(counts)
        shares = (counts[rows, columns] / len(side)).round(6)
        return list(zip(rows.tolist(), columns.tolist(), shares.tolist(), strict=True))

    return Density(round(km, 3), count, edges.each(squares))
