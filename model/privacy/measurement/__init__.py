"""Reads the private rows, and gives noisy tables.

What a unit adds to a table depends only on its own rows, public settings and earlier noisy
results. So nothing here takes a minimum, a quantile or a count across units but through `Curator`.
"""

import math
import secrets
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints, Mask, sum_by
from tggan.model.core.dataset import Dataset, UnitRows
from tggan.model.core.schema import Schema, Volumes
from tggan.model.core.shards import Shards
from tggan.model.marginals.survey import survey
from tggan.model.places.nodes import choose_places
from tggan.model.places.ordered import Ordered
from tggan.model.places.survey import survey_places
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.accounting.shortfall import NothingKeptError
from tggan.model.privacy.measurement import times, units
from tggan.model.privacy.measurement.attributes import select_attributes
from tggan.model.privacy.measurement.counter import NoisyCounter
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.layout import vote_layout
from tggan.model.privacy.measurement.nodes import select_nodes, with_other
from tggan.model.privacy.measurement.octaves import Octaves
from tggan.model.privacy.measurement.places import NoisyTally, finest_resolution
from tggan.model.privacy.measurement.shares import HEAD_COUNT, share_out
from tggan.model.privacy.measurement.trips import Travel, are_named, as_trips, vote_rules
from tggan.model.privacy.tables import Findings, Tables

MOST_LEFT_OUT = 0.03  # of the rows, for touching a dropped node; more are shown with one for all
DROPPED_BOUND = 0.2  # of a heavy unit's rows
AUDIT_KEY_BYTES = 16


def measure(
    rows: Dataset | Shards[Dataset], request: PrivateRequest, curator: Curator | None = None
) -> Tables:
    """Draw the noise, once. The caller has charged `request.cost`."""
    curator = curator or Curator(request.cost)
    loaded = Shards.of(rows) if isinstance(rows, Dataset) else rows
    audit_key = _draw_audit_key(loaded) if request.audit else None
    held_in = 1 - request.audit / units.AUDITED_EVERY
    shards = loaded.then(units.measured_rows, request.unit, audit_key)

    heads = curator.vote("head count", HEAD_COUNT, shards, lambda s: (s.unit, 0 * s.unit), 1)
    shards = vote_layout(curator, shards, heads.values[0])
    layout, public_nodes = shards.outline.dataset.layout, _has_public_nodes(shards.outline.dataset)
    units_per_noise = heads.values[0] / curator.allowance.noise
    shares = share_out(units_per_noise, len(layout.having("attribute")), curator.left)
    timeline = times.vote_timeline(curator, shares, shards)
    windows = times.select_windows(curator, shares["periods"], timeline, shards)
    if not len(windows):
        raise NothingKeptError("date", curator.spent)
    shards = shards.then(times.in_windows, timeline, windows)
    activity = Octaves.counted(curator, "activity", shares["activity"], shards)
    tally, places = NoisyTally(curator, shares, activity), None
    if layout.has_points:
        shards, nodes, places = choose_places(tally, shards, finest_resolution(request.unit))
        users = sum_by(np.array(places.node, np.int64), np.array(places.weights))
    else:
        nodes, users = select_nodes(curator, shares, shards)
    if not (names := nodes.names):
        raise NothingKeptError("node", curator.spent)

    most, beyond = activity.bound_of_total(curator.allowance.noise / math.sqrt(shares["edges"]))
    edges, noise = _count_rows(curator, shares, "edges", shards, lambda s: s.unit, most)
    edges = max(edges + beyond, noise)
    total_noise = noise / edges
    bound = max(DROPPED_BOUND * activity.exceeded_by(activity.units.sum() / 5), 1)
    lost, noise = _count_rows(
        curator, shares, "dropped nodes", shards, lambda s: s.unit[~are_named(s, names)], bound
    )
    left_out = min(lost / edges, 1) if lost > 2 * noise else 0.0
    if other := (lost - noise) / edges > MOST_LEFT_OUT and places is None:
        nodes, users = with_other(nodes), np.r_[users, users.sum() * left_out / (2 - left_out)]
        left_out = 0

    travel, chains = shards.then(as_trips, timeline, names, bool(other)), request.unit != "row"
    schema = Schema(
        times.spelled_by_step(layout, timeline.step),
        timeline,
        nodes,
        Volumes([], [], [], []),
        other_loops=bool(other),
        people_last=request.unit not in ("row", "sample"),
    )
    schema = vote_rules(curator, shares["rule"], schema, travel, chains)
    schema, travel = select_attributes(curator, shares["attributes"], schema, travel, chains, edges)
    if places is not None:
        places = survey_places(tally, schema, places, travel.beside(_ordered))
    trips = travel.then(lambda shard: shard.trips)
    counter = NoisyCounter(curator, trips, activity, edges * (1 - left_out) / held_in, held_in)
    marginals = survey(counter, replace(schema, places=places), windows, users, chains)
    findings = Findings(
        request=request,
        costs=curator.costs,
        public_nodes=public_nodes,
        audit_key=audit_key,
        left_out=float(left_out),
        other=bool(other),
        total_noise=total_noise,
    )
    return Tables(findings, marginals)


def held_out_rows(dataset: Dataset, findings: Findings) -> Mask | None:
    """The rows that a measurement kept out for an audit, if it kept any."""
    if findings.audit_key is None:
        return None
    return units.held_out(dataset, findings.request.unit, findings.audit_key)


def _draw_audit_key(shards: Shards[Dataset]) -> int:
    """As a round's answer, so that every worker and every attempt holds out the same units."""
    drawn = np.frombuffer(secrets.token_bytes(AUDIT_KEY_BYTES), np.uint8)
    answer = shards.ask("audit key", lambda _: {}, lambda _: {"key": drawn})
    return int.from_bytes(answer["key"].tobytes())


def _has_public_nodes(dataset: Dataset) -> bool:
    return dataset.nodes is not None and dataset.nodes_public


def _ordered(shard: Travel) -> Ordered:
    trips = shard.trips
    return Ordered(shard.given.rows[shard.rows], trips.unit, trips.window, trips.values)


def _count_rows(
    curator: Curator,
    shares: dict[str, float],
    name: str,
    shards: Shards[UnitRows],
    units_of_rows: Callable[[UnitRows], Ints],
    most: float,
) -> tuple[float, float]:
    """With its noise. Each unit counts `most` rows at most."""

    def cells(shard: UnitRows) -> tuple[Ints, Ints]:
        unit = units_of_rows(shard)
        return unit, np.zeros_like(unit)

    total = curator.count(name, shares[name], shards, cells, (1,), most)
    return float(total.values[0] * most), total.sigma * most
