"""Reads the private rows, and gives noisy tables.

What a unit adds to a table depends only on its own rows, public settings and earlier noisy
results. So nothing here takes a minimum, a quantile or a count across units but through `Curator`.
"""

import secrets
from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import Dataset
from tggan.model.privacy import volumes
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.accounting.shortfall import NothingKeptError
from tggan.model.privacy.hops import Hops, day_parts
from tggan.model.privacy.measurement import counts, times, units
from tggan.model.privacy.measurement.counter import Counter
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.ends import count_ends
from tggan.model.privacy.measurement.journeys import Journeys
from tggan.model.privacy.measurement.layout import vote_layout
from tggan.model.privacy.measurement.nodes import node_codes, select_nodes
from tggan.model.privacy.measurement.shares import HEAD_COUNT, share_out
from tggan.model.privacy.reach import Reach
from tggan.model.privacy.tables import Findings, Tables, is_rest_day


def measure(dataset: Dataset, request: PrivateRequest, curator: Curator | None = None) -> Tables:
    """Draw the noise, once. The caller has charged `request.cost`."""
    curator = curator or Curator(request.cost)
    unit, kept = units.unit_of_rows(dataset, request.unit), units.usable(dataset)
    audit_key = secrets.randbits(128) if request.audit else None
    if audit_key is not None:
        kept = kept & ~units.held_out(unit, audit_key)
    dataset, unit = replace(dataset, rows=dataset.rows.filter(kept)), unit[kept]

    heads = curator.vote("head count", HEAD_COUNT, unit, np.zeros_like(unit), 1)
    units_per_noise = heads.values[0] / curator.allowance.noise
    dataset = vote_layout(curator, dataset, unit, heads.values[0])
    layout = dataset.layout
    left = 1 - Cost.total(curator.costs.values()).rho / curator.allowance.rho
    shares = share_out(layout, units_per_noise, left * (1 - 1e-6))
    timeline = times.vote_timeline(curator, shares, dataset, unit)
    nodes, node_weights = select_nodes(curator, shares["nodes"], dataset, unit)
    if not nodes.names:
        raise NothingKeptError("node", curator.spent)
    journeys = Journeys.of(dataset, unit, timeline)
    counter = Counter.of(curator, shares, units_per_noise, journeys.unit)
    # Those who are held out travel too.
    edges = counter.count_edges() / (1 - request.audit / units.AUDITED_EVERY)

    windows = times.select_windows(curator, shares["periods"], timeline, dataset, unit)
    if not len(windows):
        raise NothingKeptError("date", curator.spent)
    dates = counts.count_dates(counter, windows, journeys.window)
    rest_days = volumes.rest_days(dates, timeline, windows)

    source, target = (codes[journeys.rows] for codes in node_codes(dataset, nodes.names))
    rest_day = is_rest_day(timeline, rest_days, journeys.window)
    hops = Hops.of(timeline.ticks, rest_day, journeys.lengths, source, target, journeys.tick)
    counts.count_course(counter, hops)
    parts = day_parts(curator.counts["clock"])
    loops = curator.vote("loops", shares["loops"], journeys.unit, (source == target) * 1, 2)
    pairs = counts.count_network(counter, nodes, source, target, hops, parts[hops.hour])

    durations, reach = None, Reach()
    if layout.having("end_time"):
        lasted = (dataset.rows["end_time"] - dataset.rows["time"]).to_numpy()[journeys.rows]
        durations, reach = count_ends(
            counter, nodes, node_weights, source, target, hops, lasted / timeline.step
        )
    columns = layout.having("attribute")
    attributes = tuple(
        counts.count_attribute(
            counter, shares["attributes"] / len(columns), dataset, column, journeys.rows, hops
        )
        for column in columns
    )
    findings = Findings(
        request=request,
        costs=curator.costs,
        layout=times.spelled_by_step(layout, timeline.step),
        timeline=timeline,
        windows=windows.tolist(),
        rest_days=rest_days,
        day_parts=parts.tolist(),
        edges=edges,
        nodes=nodes,
        node_weights=node_weights,
        public_nodes=dataset.nodes is not None and dataset.nodes_public,
        loops=loops.last_voted() == 1 or len(nodes.names) == 1,
        pairs=pairs,
        attributes=attributes,
        durations=durations,
        reach=reach,
        audit_key=audit_key,
    )
    return Tables(findings, curator.counts)


def held_out_rows(dataset: Dataset, findings: Findings) -> Mask | None:
    """The rows that a measurement kept out for an audit, if it kept any."""
    if findings.audit_key is None:
        return None
    return units.held_out(units.unit_of_rows(dataset, findings.request.unit), findings.audit_key)
