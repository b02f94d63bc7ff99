"""What a measurement cost, and how noisy it is. All of it may be shown to consumers."""

from dataclasses import MISSING, dataclass

import numpy as np

from tggan.model.options.fields import option
from tggan.model.options.reading import Unit
from tggan.model.privacy.tables import Tables
from tggan.model.privacy.volumes import window_shares


@dataclass(frozen=True)
class Step:
    """One noisy table or selection."""

    name: str = option(MISSING, "What was counted.")
    rho: float = option(MISSING, "Its cost in zero-concentrated differential privacy.")
    delta: float = option(MISSING, "The chance that it reveals a value that one unit alone has.")
    epsilon: float = option(
        MISSING, "The request's epsilon, shared out by rho. It is no bound for this step alone."
    )


@dataclass(frozen=True)
class Accuracy:
    """From the settings and the noisy tables alone. Noise is one standard deviation, in edges."""

    nodes: int
    public_nodes: bool
    all_pairs: bool  # whether every pair of nodes was counted, or only the busiest
    window: float
    calendar: bool
    flow_noise: float  # of the edges between two nodes over the whole period, both ways together
    volume_noise: float  # of the edges in one window
    volume: float  # edges in a typical window


@dataclass(frozen=True)
class Guarantee:
    unit: Unit
    epsilon: float
    delta: float
    steps: tuple[Step, ...]
    accuracy: Accuracy


def guarantee_of(tables: Tables) -> Guarantee:
    found, request = tables.findings, tables.findings.request
    titles = {column.key: f'"{column.name}"' for column in found.layout.having("attribute")}
    steps = tuple(
        Step(
            " ".join(titles.get(word, word) for word in name.split()),
            cost.rho,
            cost.selection_delta,
            request.epsilon * cost.rho / request.cost.rho,
        )
        for name, cost in found.costs.items()
    )
    flows, dates = tables.counts["flows"], tables.counts["dates"]
    shares = window_shares(dates, found.timeline, np.array(found.windows))
    directions = np.sqrt(2) if flows.values.ndim == 2 else 1

    def in_edges(sigma: float, total: float) -> float:
        return float(sigma / max(total, sigma) * found.edges)

    accuracy = Accuracy(
        nodes=len(found.nodes.names),
        public_nodes=found.public_nodes,
        all_pairs=found.pairs is None,
        window=found.timeline.length,
        calendar=found.timeline.calendar,
        flow_noise=in_edges(flows.sigma * directions, flows.values.sum()),
        volume_noise=in_edges(dates.sigma, dates.values[shares > 0].sum()),
        volume=found.edges / np.count_nonzero(shares),
    )
    return Guarantee(request.unit, request.epsilon, request.delta, steps, accuracy)
