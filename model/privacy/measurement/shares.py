"""How a measurement's allowance is shared among its steps."""

import numpy as np

from tggan.model.core.layout import Layout

HEAD_COUNT = 0.004
# Units for each `Cost.noise`. With few, most goes to finding the nodes and the volume at all.
FEW, MANY = 150, 4000

WEIGHTS = {  # with few units, and with many
    "window": (1.5, 0.1),
    "resolution": (1.5, 0.1),
    "activity": (5, 0.8),
    "edges": (6, 1.5),
    "periods": (3, 0.1),
    "dates": (14, 6),
    "nodes": (45, 18),
    "lengths": (5, 2),
    "starts": (2, 1.5),
    "gaps": (6, 5),
    "clock": (7, 8),
    "halves": (0.3, 1),
    "loops": (1, 0.1),
    "pace": (2, 2.5),
    "departures": (2, 1.5),
    "arrivals": (3, 2),
    "returns": (1, 1.5),
    "sources": (6, 12),
    "flows": (14, 48),
    "overlaps": (1.5, 0.2),
    "durations": (4, 2),
    "attributes": (14, 4),
}


def share_out(layout: Layout, units_per_noise: float, left: float) -> dict[str, float]:
    """Of the share that is `left`. `units_per_noise` is from the head count, and so is noisy."""
    many = float(np.interp(np.log(max(units_per_noise, 1)), np.log([FEW, MANY]), [0, 1]))
    weights = {name: low ** (1 - many) * high**many for name, (low, high) in WEIGHTS.items()}
    if layout.axis == "plain" and layout.having("sample"):
        weights["dates"] /= 8  # such samples mostly share one window
    else:
        weights["window"] = 0
    if not layout.having("end_time"):
        weights["overlaps"] = weights["durations"] = 0
    weights["attributes"] *= len(layout.having("attribute")) ** 0.75
    total = sum(weights.values())
    return {name: weight / total * left for name, weight in weights.items()}
