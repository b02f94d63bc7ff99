"""The geometry of the page's plots. The templates draw it, so that every name is escaped."""

import math
from dataclasses import dataclass

import numpy as np

from tggan.model.core.geo import to_km
from tggan.model.core.progress import History
from tggan.model.evaluation.report import Flow, Flows

MAP_SIZE, MAP_MARGIN = 320, 18
MARKED_NODES, MARKER_RADIUS = 9, 6
MOST_POINTS = 120
CURVE_TITLES = {
    "training": "Training loss",
    "held_out": "Held-out loss",
    "held_out_loss": "Held-out loss",
    "wasserstein": "Wasserstein distance",
    "mmd": "Held-out MMD",
}

Point = tuple[float, float]


@dataclass(frozen=True)
class Map:
    """`points` is by position in `Flows.nodes`, and the scale bar is `bar` long for `km`.

    `markers` are where the busiest nodes' numbers are drawn.
    """

    points: dict[int, Point]
    markers: dict[int, Point]
    bar: float
    km: float


@dataclass(frozen=True)
class Curve:
    """Points run from 0 to 1 both ways, over the steps and from `low` to `high`."""

    title: str
    points: list[Point]
    low: float
    high: float
    last: float
    steps: int


def round_above(value: float) -> float:
    """The least round number that is at least `value`, and whose half is round too."""
    power = 10.0 ** math.floor(math.log10(value or 1))
    return next(
        k * power for k in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if k * power >= value * 0.999
    )


def project(flows: Flows) -> Map | None:
    """The area of the largest real flows. Far-off nodes that have few of them are left out."""
    ends = [end for flow in flows.mapped.real for end in (flow.source, flow.target)]
    if not ends:
        return None
    places = np.array([place or (np.nan, np.nan) for place in flows.coordinates])
    km = to_km(places, places[ends[0], 0])[:, ::-1] * [1, -1]
    away = np.linalg.norm(km[ends] - np.median(km[ends], axis=0), axis=1)
    core = km[ends][away <= 4 * np.quantile(away, 0.7)]
    width = float(np.ptp(core, axis=0).max()) or 1
    scale = (MAP_SIZE - 2 * MAP_MARGIN) / width
    points = (km - (core.min(0) + core.max(0)) / 2) * scale + MAP_SIZE / 2
    inside = np.flatnonzero((np.abs(points - MAP_SIZE / 2) < MAP_SIZE / 2).all(1)).tolist()
    bar = round_above(width / 6)
    shown = {node: tuple(points[node].round(1).tolist()) for node in inside}
    markers = spread({node: point for node, point in shown.items() if node < MARKED_NODES})
    return Map(shown, markers, bar * scale, bar)


def spread(points: dict[int, Point]) -> dict[int, Point]:
    """For each point, the nearest place on the map where its marker hides no marker or point."""
    radii = np.arange(2, 12)[:, None] * MARKER_RADIUS
    rings = (radii * np.exp(2j * np.pi * np.arange(16) / 16)).ravel()
    steps = np.vstack([[0, 0], np.column_stack([rings.real, rings.imag])])
    markers: dict[int, Point] = {}
    for node, point in points.items():
        places = (point + steps).round(1)
        free = (np.abs(places - MAP_SIZE / 2) <= MAP_SIZE / 2 - MARKER_RADIUS).all(1)
        for marker in markers.values():
            free &= np.linalg.norm(places - marker, axis=1) >= 2 * MARKER_RADIUS + 1
        for other in points.keys() - {node}:
            free &= np.linalg.norm(places - points[other], axis=1) >= MARKER_RADIUS + 2
        markers[node] = tuple(places[free.argmax()].tolist())
    return markers


def bow(start: Point, end: Point, bend: float) -> str:
    """A path that bends to its own left, so that the two directions of a pair stay apart."""
    (x0, y0), (x1, y1) = start, end
    x, y = (x0 + x1) / 2 + (y1 - y0) * bend, (y0 + y1) / 2 - (x1 - x0) * bend
    return f"M{x0:g} {y0:g}Q{x:.1f} {y:.1f} {x1:g} {y1:g}"


def largest(flows: list[Flow]) -> float:
    return max((flow.share for flow in flows), default=0)


def curves(history: History) -> list[Curve]:
    names = dict.fromkeys(name for point in history.curve for name in point)
    found = []
    for name in (name for name in names if name not in ("step", "seconds")):
        table = np.array([(point["step"], point[name]) for point in history.curve if name in point])
        table = table[np.linspace(0, len(table) - 1, min(len(table), MOST_POINTS)).astype(int)]
        (_, low), (steps, high) = table.min(0), table.max(0)
        points = (table - [0, low]) / [steps or 1, high - low or 1]
        title = CURVE_TITLES.get(name, name.replace("_", " ").capitalize())
        found.append(Curve(title, points.tolist(), low, high, table[-1, 1], int(steps)))
    return found
