"""Measurements that can keep nothing: refused before the charge, or else charged only in part."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.cells import LEAST_METRES
from tggan.model.core.dataset import ENDS, GEOMETRY, Dataset
from tggan.model.core.totals import Sums, added, by_key
from tggan.model.errors import InputError
from tggan.model.options.reading import Unit
from tggan.model.places.nodes import MOST_NODES
from tggan.model.places.zones import widths
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PLURALS, PrivateRequest
from tggan.model.reading.errors import listed

# In units for each `Cost.noise`. A selection's threshold is higher even with the whole allowance.
FEWEST_AT_A_NODE = 4
NARROWEST = 0.8  # of the least width of a cell, for a zone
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


def users_of_nodes(dataset: Dataset, unit: Ints) -> Sums:
    """`unit` is that of each row."""
    visits = pl.concat(dataset.rows.select(node=end, unit=unit).unique() for end in ENDS)
    return {"users": by_key(visits.unique().select("node"))}


def nameable_nodes(
    dataset: Dataset, request: PrivateRequest, shards: Iterable[Sums], enough: float = 1
) -> int:
    """The most nodes that a measurement could keep. Refuses where that is none.

    It reads exact counts, and so serves only for refusals. `shards` has `users_of_nodes`, and is
    read only until there are `enough`.
    """
    if dataset.zones is not None:
        _check_zones(dataset.zones, dataset.nodes_public, request.unit)
    if dataset.nodes is not None and dataset.nodes_public:
        return len(dataset.nodes)
    if dataset.layout.has_points:  # cells grow until many share each
        return MOST_NODES
    fewest, total = int(np.ceil(1 + FEWEST_AT_A_NODE * request.cost.noise)), Sums()
    for shard in shards:
        total = added([total, shard])
        users = total["users"]["weight"].to_numpy()
        if (users >= fewest).sum() >= enough:
            break
    if users.max() < fewest:
        raise InputError(
            f"No node is shared widely enough to be named: epsilon {request.epsilon:g} takes more "
            f"than {fewest - 1:,} {PLURALS[request.unit]} at a node, and the busiest has "
            f"{users.max():,}. Nothing was spent. {_REMEDIES}",
            "epsilon",
        )
    return int((users >= fewest).sum())


def _check_zones(zones: pl.DataFrame, public: bool, unit: Unit) -> None:
    if not public:
        raise InputError(
            "A private model shows the outlines of its zones. Nothing was spent. Put the zones "
            "again as public, or remove them to use the grid.",
            "dataset_id",
        )
    narrow = zones["node"].filter(widths(zones[GEOMETRY].to_list()) < NARROWEST * LEAST_METRES)
    if unit != "person" and len(narrow):
        raise InputError(
            f"A model that protects only {PLURALS[unit]} has no zone narrower than about "
            f"{LEAST_METRES} m, but these are: {listed(narrow[:5])}. Nothing was spent. Merge them "
            "with their neighbours, or remove the zones to use the grid.",
            "dataset_id",
        )
