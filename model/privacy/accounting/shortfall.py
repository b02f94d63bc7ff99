"""Measurements that can keep nothing: refused before the charge, or else charged only in part."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.errors import InputError
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PLURALS, PrivateRequest

# In units for each `Cost.noise`. A selection's threshold is higher even with the whole allowance.
FEWEST_AT_A_NODE = 4
_REMEDIES = "Upload more data, raise epsilon, add a public node table, or group nodes into zones."


class NothingKeptError(InputError):
    """A measurement stopped early, since it could name no node or date. `spent` is its cost."""

    def __init__(self, what: str, spent: Cost) -> None:
        super().__init__(
            f"No {what} is shared widely enough to be named at this epsilon. {_REMEDIES} Only the "
            "steps that found this out were charged.",
            "epsilon",
        )
        self.spent = spent


def nameable_nodes(dataset: Dataset, request: PrivateRequest, unit: Ints) -> int:
    """The most nodes that a measurement could keep. Refuses where that is none.

    It reads exact counts, and so serves only for refusals. `unit` is that of each row.
    """
    if dataset.nodes is not None and dataset.nodes_public:
        return len(dataset.nodes)
    visits = pl.concat(
        dataset.rows.select(node=pl.col(end).to_physical(), unit=unit).unique() for end in ENDS
    )
    users = visits.unique()["node"].value_counts()["count"].to_numpy()
    fewest = int(np.ceil(1 + FEWEST_AT_A_NODE * request.cost.noise))
    if users.max() < fewest:
        raise InputError(
            f"No node is shared widely enough to be named: epsilon {request.epsilon:g} takes more "
            f"than {fewest - 1:,} {PLURALS[request.unit]} at a node, and the busiest has "
            f"{users.max():,}. Nothing was spent. {_REMEDIES}",
            "epsilon",
        )
    return int((users >= fewest).sum())
