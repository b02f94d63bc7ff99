"""The guarantee that comes with a measurement, read from its stored tables."""

import numpy as np

from tggan.model.privacy.release.guarantee import Accuracy, Guarantee, Step
from tggan.model.privacy.tables import Tables
from tggan.model.privacy.volumes import window_shares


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
        volume=found.edges / int(np.count_nonzero(shares)),
    )
    return Guarantee(
        request.unit, request.epsilon, request.delta, steps, accuracy, found.layout.voted
    )
