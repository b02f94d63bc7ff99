"""Read a measurement of release 0.1.0 as a shorter list of today's tables.

It has no table of people, so a person of its models lasts one window.
"""

from dataclasses import dataclass, replace

import numpy as np

from tggan.model.core.arrays import Arrays, Floats, Ints, Mask
from tggan.model.core.layout import Layout
from tggan.model.core.schema import Attribute, Durations, Nodes, Schema, Volumes
from tggan.model.core.stored import from_json
from tggan.model.core.timeline import Timeline
from tggan.model.errors import InputError
from tggan.model.marginals.binning import SLOWNESS_CUTS, STAYS, Binning
from tggan.model.marginals.estimation.dates import window_shares
from tggan.model.marginals.estimation.geography import choose_zones, known_places
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.privacy.accounting.request import PrivateRequest

RENAMED = {
    "clock": "rest_day hour",
    "halves": "hour half",
    "arrivals": "left_from stage last target_move",
}
OF_CHAINS = {
    "lengths": "rest_day length",
    "starts": "first size hour",
    "departures": "came wait source_move",
    "returns": "came wait target_move",
}


@dataclass(frozen=True)
class _Reach:
    ranks: list[list[int]] | None = None  # each pair's row of "durations", after that of loops


@dataclass(frozen=True)
class _Findings:
    request: PrivateRequest
    layout: Layout
    timeline: Timeline
    windows: list[int]
    rest_days: list[int]
    day_parts: list[int]
    edges: float
    nodes: Nodes
    node_weights: list[float]
    loops: bool
    pairs: list[tuple[int, int]] | None
    attributes: tuple[Attribute, ...]
    durations: Durations | None
    reach: _Reach


def upgraded(arrays: Arrays) -> Marginals:
    found = from_json(_Findings, arrays["findings"].tobytes())
    if not found.nodes.names or not found.windows:
        raise InputError("This measurement kept no node or no date. Raise epsilon.", "epsilon")

    def in_trips(name: str) -> Noisy:
        values, sigma = arrays[f"values/{name}"], float(arrays[f"sigma/{name}"][0])
        scale = found.edges / max(values.sum(), sigma)
        return Noisy(values * scale, sigma * scale)

    chains, dates = found.request.unit != "row", in_trips("dates")
    shares = window_shares(dates, found.timeline, np.array(found.windows), found.edges)
    binning = _binning(found, shares > 0, chains)
    tables = {
        new: in_trips(old) for old, new in (RENAMED | OF_CHAINS if chains else RENAMED).items()
    }
    tables = {
        name: replace(t, values=t.values.reshape(binning.shape(name))) for name, t in tables.items()
    }
    tables["date"] = replace(dates, values=dates.values[shares > 0])
    sources = in_trips("sources")
    tables["part source"] = replace(sources, values=sources.values.T[np.unique(found.day_parts)])
    tables |= _flows(binning, in_trips("flows"), found.pairs is not None)
    for number, attribute in enumerate(found.attributes):
        tables[f"value:{number}"] = in_trips(f"shares of {attribute.key}").summed(0)
    if found.durations is not None:
        binning, durations = _durations(binning, in_trips("durations"), found.reach)
        tables |= durations
    if chains:
        tables["free stay"] = _stays(binning, in_trips("gaps"))
    volume = shares[shares > 0] * found.edges
    return Marginals(binning, dict(sorted(tables.items())), volume, np.array(found.node_weights))


def _binning(found: _Findings, open_: Mask, chains: bool) -> Binning:
    windows = np.array(found.windows)[open_]
    schema = Schema(
        found.layout,
        replace(found.timeline, origin=float(found.timeline.time(windows[0]))),
        found.nodes,
        Volumes([], [], [], []),
        tuple(replace(each, per_sample=each.per_sample and chains) for each in found.attributes),
        found.durations if chains or not found.durations else replace(found.durations, pause=None),
        loops=found.loops,
    )
    zone = choose_zones(np.array(found.node_weights), known_places(found.nodes))
    most = max((len(each.values) for each in found.attributes), default=0)
    classes = np.tile(np.arange(most), (len(found.attributes), 1))
    return Binning(
        schema,
        windows - windows[0],
        rest_days=np.array(found.rest_days, np.int64),
        part=np.tile(np.unique(found.day_parts, return_inverse=True)[1], (2, 1)),
        zone=zone,
        district=np.zeros(zone.max() + 1, np.int64),
        listed=np.array([s * len(zone) + t for s, t in found.pairs or []], np.int64),
        classes=classes,
        groups=0 * classes,
    )


def _flows(binning: Binning, flows: Noisy, listed: bool) -> dict[str, Noisy]:
    if listed:
        return {"listed": replace(flows, values=flows.values[: len(binning.listed)])}
    if flows.values.ndim == 2:
        return {"route": replace(flows, values=flows.values.ravel())}
    # Today's table also has a cell for each node with itself, at the end of the node's row.
    ends = np.cumsum(np.arange(binning.nodes))
    return {"pair": replace(flows, values=np.insert(flows.values, ends, 0))}


def _durations(binning: Binning, table: Noisy, reach: _Reach) -> tuple[Binning, dict[str, Noisy]]:
    ticks, counts = binning.ticks, table.cleaned((1,)) + 1e-9
    cuts = np.array([0, 1, *np.geomspace(max(ticks / 2880, 2), max(ticks, 100), 31)], np.int64)
    medians = [np.interp(row.sum() / 2, np.r_[0, np.cumsum(row)], cuts) for row in counts[1:]]
    ranks = np.array(reach.ranks) if reach.ranks else np.zeros((binning.zones,) * 2, np.int64)
    slow = [np.r_[0, median * np.exp(SLOWNESS_CUTS)] for median in medians]
    by_loop = _recut(np.stack([counts[1:].sum(0), counts[0]]), cuts, binning.coarse_duration_cuts)
    slowness = sum(
        _recut(row[None], cuts, lows)[0] for row, lows in zip(counts[1:], slow, strict=True)
    )
    tables = {"loop duration": Noisy(by_loop, 0), "slowness": Noisy(np.asarray(slowness), 0)}
    return replace(binning, typical=np.log(np.array(medians) + 0.5)[ranks]), tables


def _stays(binning: Binning, gaps: Noisy) -> Noisy:
    """A gap ran from one start to the next, and a stay runs from the end of a usual trip."""
    usual = np.exp(np.median(binning.typical)) if len(binning.typical) else 0
    lows = np.r_[0, binning.stay_cuts[1:-1] + usual]
    counts = _recut(gaps.cleaned((0, 1))[:, :STAYS], binning.stay_cuts, lows)
    return Noisy(counts * (np.diff(binning.stay_cuts) > 0), 0)


def _recut(counts: Floats, cuts: Ints, lows: Floats | Ints) -> Floats:
    """Each row's counts between `cuts`, in bins that start at `lows`."""
    below = np.pad(np.cumsum(counts, axis=1), ((0, 0), (1, 0)))
    inner = np.stack(
        [np.interp(lows[1:], cuts + 1e-9 * np.arange(len(cuts)), row) for row in below]
    )
    return np.diff(inner, prepend=0, append=below[:, -1:])
