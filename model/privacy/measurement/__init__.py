"""Reads the private rows, and gives noisy tables.

What a unit adds to a table depends only on its own rows, public settings and earlier noisy
results. So nothing here takes a minimum, a quantile or a count across units but through `Curator`.
"""

import math
import secrets
from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints, Mask, sum_by
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.schema import Schema, Volumes
from tggan.model.marginals.survey import survey
from tggan.model.places.nodes import choose_places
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
from tggan.model.privacy.measurement.trips import as_trips, vote_rules
from tggan.model.privacy.tables import Findings, Tables

MOST_LEFT_OUT = 0.03  # of the rows, for touching a dropped node; more are shown with one for all
DROPPED_BOUND = 0.2  # of a heavy unit's rows


def measure(dataset: Dataset, request: PrivateRequest, curator: Curator | None = None) -> Tables:
    """Draw the noise, once. The caller has charged `request.cost`."""
    curator = curator or Curator(request.cost)
    unit, kept = units.unit_of_rows(dataset, request.unit), units.usable(dataset)
    audit_key = secrets.randbits(128) if request.audit else None
    if audit_key is not None:
        kept = kept & ~units.held_out(dataset, request.unit, audit_key)
    held_in = 1 - request.audit / units.AUDITED_EVERY
    dataset, unit = _only(kept, dataset, unit)

    heads = curator.vote("head count", HEAD_COUNT, unit, np.zeros_like(unit), 1)
    dataset = vote_layout(curator, dataset, unit, heads.values[0])
    layout, units_per_noise = dataset.layout, heads.values[0] / curator.allowance.noise
    shares = share_out(units_per_noise, len(layout.having("attribute")), curator.left)
    timeline = times.vote_timeline(curator, shares, dataset, unit)
    window, _ = times.window_and_tick(timeline, dataset.rows["time"].to_numpy())
    windows = times.select_windows(curator, shares["periods"], timeline, dataset, unit, window)
    if not len(windows):
        raise NothingKeptError("date", curator.spent)
    dataset, unit = _only(np.isin(window, windows), dataset, unit)
    activity = Octaves.counted(curator, "activity", shares["activity"], np.bincount(unit))
    tally, places = NoisyTally(curator, shares, activity), None
    if layout.has_points:
        dataset, nodes, places = choose_places(
            tally, dataset, unit, finest_resolution(request.unit)
        )
        users = sum_by(np.array(places.node, np.int64), np.array(places.weights))
    else:
        nodes, users = select_nodes(curator, shares, dataset, unit)
    if not nodes.names:
        raise NothingKeptError("node", curator.spent)

    # Hardly anyone reaches this bound, so that bounding does not shrink the volume.
    most = activity.exceeded_by(curator.allowance.noise / math.sqrt(shares["edges"]) / 2)
    edges, noise = _count_rows(curator, "edges", shares["edges"], unit, most)
    edges = max(edges, noise)
    source, target = (codes_of(dataset.rows[end], nodes.names) for end in ENDS)
    named = np.maximum(source, target) < len(nodes.names)
    bound = max(DROPPED_BOUND * activity.exceeded_by(activity.units.sum() / 5), 1)
    lost, noise = _count_rows(
        curator, "dropped nodes", shares["dropped nodes"], unit[~named], bound
    )
    left_out = min(lost / edges, 1) if lost > noise else 0.0
    if other := (lost - noise) / edges > MOST_LEFT_OUT and places is None:
        nodes, users = with_other(nodes), np.r_[users, users.sum() * left_out / (2 - left_out)]
        left_out = 0
    else:
        (dataset, unit), source, target = _only(named, dataset, unit), source[named], target[named]

    trips, rows = as_trips(dataset, unit, timeline, source, target)
    chains, lasting = request.unit != "row", request.unit not in ("row", "sample")
    schema = Schema(
        times.spelled_by_step(layout, timeline.step),
        timeline,
        nodes,
        Volumes([], [], [], []),
        people_last=lasting,
    )
    schema = vote_rules(curator, shares["rule"], schema, trips, chains)
    attributes, trips.values = select_attributes(
        curator, shares["attributes"], dataset, trips, rows, chains, lasting
    )
    trips.rules, schema = schema.durations, replace(schema, attributes=attributes)
    if places is not None:
        ordered = dataset.rows[rows]
        places = survey_places(
            tally, schema, places, ordered, trips.unit, trips.window, trips.values
        )
    counter = NoisyCounter(curator, trips, activity, edges * (1 - left_out) / held_in, held_in)
    marginals = survey(counter, replace(schema, places=places), windows, users, chains)
    findings = Findings(
        request=request,
        costs=curator.costs,
        public_nodes=dataset.nodes is not None and dataset.nodes_public,
        audit_key=audit_key,
        left_out=float(left_out),
        other=bool(other),
    )
    return Tables(findings, marginals)


def held_out_rows(dataset: Dataset, findings: Findings) -> Mask | None:
    """The rows that a measurement kept out for an audit, if it kept any."""
    if findings.audit_key is None:
        return None
    return units.held_out(dataset, findings.request.unit, findings.audit_key)


def _only(kept: Mask, dataset: Dataset, unit: Ints) -> tuple[Dataset, Ints]:
    if kept.all():
        return dataset, unit
    return replace(dataset, rows=dataset.rows.filter(kept)), unit[kept]


def _count_rows(
    curator: Curator, name: str, share: float, unit: Ints, most: float
) -> tuple[float, float]:
    """With its noise. Each unit counts `most` rows at most."""
    total = curator.count(name, share, unit, np.zeros_like(unit), (1,), most)
    return float(total.values[0] * most), total.sigma * most
