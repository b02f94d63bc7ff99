"""Count trips by node and by pair."""

import numpy as np
from scipy.special import entr

from tggan.model.core.arrays import Floats, Ints, sum_by
from tggan.model.marginals.binning import PHASES
from tggan.model.marginals.estimation import geography, travel_times
from tggan.model.marginals.estimation.flows import estimate_flows, node_volumes
from tggan.model.marginals.estimation.nodes import node_shares
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.survey.counter import Survey

MOST_PARTS, MOST_DISTRICTS, MOST_PERIODS = 30, 16, 400
CATCH_ALL = 0.15  # a node with this share of the trips may stand for many places, and loop often
FEWEST_PARTS = 5
HEADING_SHARE = 0.25
MOST_CELLS = 150_000  # of a table of nodes
MOST_CHANCES = 4e6  # parts times pairs of zones, which the sampler holds
LEAST_SHARE = 0.001


def count_network(survey: Survey, users: Floats) -> tuple[Flows, Floats]:
    """Returns the flows as estimated so far, and the zones' places, known or guessed."""
    nodes, trips = survey.binning.nodes, survey.counter.trips
    places = geography.known_places(survey.binning.schema.nodes)
    sizes = users.clip(0) / users.clip(1e-9).sum() * trips
    for part in (0.4, 0.6):  # bounding leans towards what is expected, and the prior can be far off
        survey.count("source", part * survey.shares["nodes"], sizes)
        sizes = node_volumes(survey.tables, users)[0]
    survey.settle(zone=geography.choose_zones(sizes, places))
    affordable = min(survey.cells(survey.shares["parts"] / 2), MOST_CELLS) / nodes
    parts = int(
        np.clip(affordable, FEWEST_PARTS, min(MOST_PARTS, MOST_CHANCES / survey.binning.zones**2))
    )
    hours = survey.tables["rest_day hour"].cleaned((1,))
    survey.settle(part=_parts(hours, parts))
    by_part = sum_by(survey.binning.part.ravel(), hours.ravel())
    expected = np.outer(by_part / by_part.sum(), sizes)
    for end in ("source", "target"):
        survey.count(f"part {end}", survey.shares["parts"] / 2, expected)
    _count_balance(survey, sizes, places)
    _count_stages(survey)
    _count_periods(survey, sizes)
    if survey.binning.schema.places and "source loop" not in survey.tables:
        # The wider a cell is, the more of its trips stay within it.
        survey.count("source loop", survey.shares["loops"])
    return _count_pairs(survey, users, places)


def spend_the_rest(survey: Survey) -> None:
    """A topic leaves its share where it finds nothing to measure."""
    if (share := survey.counter.unspent / 2) > LEAST_SHARE:
        for table in ("part source", "part target"):
            seen = survey.tables[table]
            usual = np.outer(seen.summed(1).shares(), seen.summed(0).cleaned())
            survey.count(table, share, seen.shrunk(usual, 4.0))


def _parts(hours: Floats, count: int) -> Ints:
    """Stretches of hours with about as many trips each. One ends at noon, if a day has several."""
    halved = count * hours[1].sum() > 1.5 * hours.sum()
    stretches = [*np.split(hours[0], 2), *np.split(hours[1], 2 if halved else 1)]
    parts, first = [], 0
    for trips in stretches:
        pieces = max(round(count * trips.sum() / hours.sum()), 1)
        piece = ((np.cumsum(trips) - trips / 2) / max(trips.sum(), 1e-9) * pieces).astype(np.int64)
        parts.append(first + piece.clip(0, pieces - 1))
        first += pieces
    return np.unique(np.concatenate(parts), return_inverse=True)[1].reshape(2, 24)


def _count_balance(survey: Survey, sizes: Floats, places: Floats | None) -> None:
    """A unit's arrivals and departures mostly cancel, so this needs less noise than they do."""
    seen = [survey.tables[f"part {end}"] for end in ("source", "target")]
    leaving, arriving = node_shares(
        seen, [sizes] * 2, None if places is None else geography.filled(places)
    )
    expected = np.stack([survey.binning.morning @ (arriving - leaving), 0 * sizes])
    survey.tables["balance"] = survey.counter.balance(
        survey.binning, survey.shares["balance"], expected
    )


def _count_stages(survey: Survey) -> None:
    """Among a few nodes, a day may take them in a set order, as a round of deliveries does."""
    if share := survey.shares["stages"] / 2:
        for end in ("source", "target"):
            survey.count(f"stage {end}", share)


def _count_periods(survey: Survey, sizes: Floats) -> None:
    """Nodes open, close and grow. Where periods are beyond reach, the nodes' totals get more."""
    share, binning = survey.shares["periods"], survey.binning
    windows, dates = len(binning.windows), survey.tables["date"]
    if not dates.sigma or sizes.max() > CATCH_ALL * sizes.sum():
        share /= 2
        survey.count("source loop", share)
    affordable = min(survey.cells(share), MOST_CELLS) / binning.nodes
    if dates.sigma:
        affordable = min(affordable, windows / 14)
    periods = int(min(affordable, windows, MOST_PERIODS))
    if periods < 2:
        survey.count("target", share, sizes)
        return
    survey.settle(period=np.arange(windows) * periods // windows)
    volume = sum_by(survey.binning.period, dates.values).clip(1e-9)
    survey.count("period source", share, np.outer(volume / volume.sum(), sizes))
    if not dates.sigma:
        survey.count("period target", share)
        survey.count("source chained", share)
        if survey.shares["starts"] and affordable >= 2 * PHASES:
            # Where vehicles turn over fast, one that stood overnight leaves early.
            survey.count("turn source", share)
        survey.count("freed parked wait", share)


def _count_pairs(survey: Survey, users: Floats, places: Floats | None) -> tuple[Flows, Floats]:
    share, zones, zone = survey.shares["flows"], survey.binning.zones, survey.binning.zone
    sizes = sum_by(zone, node_volumes(survey.tables, users)[0])
    survey.settle(district=np.zeros(zones, np.int64))
    if zones < survey.binning.nodes:
        survey.settle(listed=survey.counter.busiest_pairs(survey.binning, 0.4 * share))
        if len(survey.binning.listed):
            survey.count("listed", 0.15 * share)
        share *= 0.45
    if places is None:
        survey.count("pair", 0.4 * share, np.zeros(survey.binning.shape("pair")))
        spots = estimate_flows(survey.binning, survey.tables, users, 0.4)[1].places
        share *= 0.6
    else:
        spots = geography.zone_places(zone, places)
        survey.settle(distance=geography.distance_classes(geography.distances_between(spots)))
        survey.count("distance", 0.08 * share)
        share *= 0.92
    districts = int(np.clip(survey.cells(0.3 * share) / zones, 6, MOST_DISTRICTS))
    survey.settle(district=geography.cluster(geography.filled(spots), sizes, districts))

    # Where most pairs are lost in the noise, where each zone's trips head is worth as much.
    by_pair = survey.cells(share) > zones**2 / 8
    flows = estimate_flows(survey.binning, survey.tables, users, 0.3)[0]
    # Most trips are on a few of the pairs.
    busy = np.exp(entr(flows.zones / max(flows.zones.sum(), 1e-9)).sum())
    if by_phase := survey.cells(share / 2) > PHASES * busy and PHASES * zones**2 < MOST_CELLS:
        share /= 2
    for table, part in (
        {"route": 1.0}.items()
        if by_pair
        else {"heading": HEADING_SHARE, "pair": 1 - HEADING_SHARE}.items()
    ):
        survey.count(table, part * share, travel_times.by_cell(survey.binning, table, flows))
    flows, gravity = estimate_flows(survey.binning, survey.tables, users, 0.5)
    if by_phase:
        phases = sum_by(
            survey.binning.phase, survey.tables["part source"].summed(1).shares(), PHASES
        )
        survey.count("phase route", share, np.outer(phases, flows.zones))

    if places is None:
        spots = gravity.places
        survey.settle(distance=geography.distance_classes(geography.distances_between(spots)))
    return flows, spots
