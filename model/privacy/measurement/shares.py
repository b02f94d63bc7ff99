"""The shares of the allowance that settle the schema. The survey of tables gets all the rest."""

import numpy as np

HEAD_COUNT = 0.004
# Units for each `Cost.noise`. With few, most goes to finding the nodes and the volume at all.
FEW, MANY = 120, 4000
MOST_FOR_ATTRIBUTES = 0.25

SHARES = {  # with few units, and with many
    "window": (0.012, 0.001),
    "resolution": (0.012, 0.0005),
    "periods": (0.025, 0.0007),
    "nodes": (0.33, 0.14),
    "listed nodes": (0.07, 0.025),
    # For coordinates, in place of the two above.
    "regions": (0.14, 0.004),
    "cells": (0.2, 0.09),
    "distances": (0.06, 0.02),
    "distance column": (0.08, 0.01),
    "stations": (0.12, 0.05),
    "docking": (0.02, 0.003),
    "dropped nodes": (0.008, 0.002),
    "activity": (0.035, 0.005),
    "edges": (0.06, 0.026),
    "rule": (0.006, 0.0003),  # each vote on what an edge may do
    "attributes": (0.07, 0.003),
}


def share_out(units_per_noise: float, attributes: int, left: float) -> dict[str, float]:
    """Out of the share that is `left`. `units_per_noise` is from the noisy head count."""
    many = float(np.interp(np.log(max(units_per_noise, 1)), np.log([FEW, MANY]), [0, 1]))
    shares = {name: few ** (1 - many) * most**many for name, (few, most) in SHARES.items()}
    shares["attributes"] = min(shares["attributes"] * attributes, MOST_FOR_ATTRIBUTES)
    return {name: share * left for name, share in shares.items()}
