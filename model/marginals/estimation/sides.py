"""Tell from noisy tables whether a graph has two sides."""

import numpy as np

from tggan.model.core.layout import OTHER_SIDE
from tggan.model.marginals.estimation.nodes import total
from tggan.model.marginals.survey.counter import Marginals

CLEAR = 6.0  # standard deviations of a node's count on its larger side
DOUBT = 3.5  # standard deviations, within which the smaller sides add up to nothing
MOST_CROSSING = 0.05  # of the edges, which noise may hide


def noisy_sides(marginals: Marginals) -> list[bool] | None:
    """Which nodes are targets, if the layout says so or no source shows a trace of being one."""
    schema, tables = marginals.binning.schema, marginals.tables
    receives = np.char.startswith(schema.nodes.names, OTHER_SIDE)
    if not schema.layout.bipartite:
        ends = [[tables[n] for n in (e, f"part {e}") if n in tables] for e in ("source", "target")]
        if not all(ends):
            return None
        leaving, arriving = map(total, ends)
        receives, sigma = arriving.values > leaving.values, max(leaving.sigma, arriving.sigma)
        smaller, larger = np.sort([leaving.values, arriving.values], axis=0)
        clear = larger > CLEAR * sigma
        crossing = smaller[clear].sum()
        allowed = min(DOUBT * sigma * np.sqrt(clear.sum()), MOST_CROSSING * larger[clear].sum())
        shared = smaller > CLEAR * sigma
        if crossing >= allowed or shared.any() or larger[clear].sum() < larger.sum() / 2:
            return None
    return receives.tolist() if 0 < receives.sum() < len(receives) else None
