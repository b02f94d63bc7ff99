"""The guarantee that comes with a measurement, read from its stored tables."""

import re

import numpy as np

from tggan.model.core.schema import Schema
from tggan.model.marginals.estimation.flows import node_volumes
from tggan.model.privacy.release.guarantee import Accuracy, Guarantee, Step
from tggan.model.privacy.tables import Tables


def guarantee_of(tables: Tables) -> Guarantee:
    found, request = tables.findings, tables.findings.request
    marginals, schema = tables.marginals, tables.marginals.binning.schema
    steps = tuple(
        Step(
            _titled(name, schema),
            cost.rho,
            cost.selection_delta,
            request.epsilon * cost.rho / request.cost.rho,
        )
        for name, cost in found.costs.items()
    )
    counts, dropped = marginals.tables, found.left_out
    flows = next((counts[name] for name in ("listed", "route", "pair") if name in counts), None)
    if found.other:
        ends = sum(each[-1] / each.sum() for each in node_volumes(counts, marginals.users))
        dropped = float(ends - ends**2 / 4)
    accuracy = Accuracy(
        nodes=len(schema.nodes.names) - found.other,
        public_nodes=found.public_nodes,
        all_pairs=marginals.binning.zones == marginals.binning.nodes,
        window=schema.timeline.length,
        calendar=schema.timeline.calendar,
        flow_noise=flows.sigma * (np.sqrt(2) if "route" in counts else 1) if flows else 0,
        volume_noise=counts["date"].sigma,
        volume=float(marginals.volume.mean()),
        people_last=schema.people_last,
        dropped_share=dropped,
        other_node=schema.nodes.names[-1] if found.other else None,
    )
    return Guarantee(
        request.unit, request.epsilon, request.delta, steps, accuracy, schema.layout.voted
    )


def _titled(step: str, schema: Schema) -> str:
    """With the names of columns in place of their keys and numbers."""
    names = {column.key: f'"{column.name}"' for column in schema.layout.having("attribute")}
    names |= {
        f":{number}": f" of {names[each.key]}" for number, each in enumerate(schema.attributes)
    }
    return re.sub(r":\d+|\w+", lambda word: names.get(word[0], word[0]), step)
