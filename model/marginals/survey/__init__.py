"""Choose tables in rounds and ask a counter for them, each as finely as its noise allows.

Nothing here sees a row. So whatever it decides follows from public settings and earlier answers.
There is a module for each topic, and `WEIGHTS` divides the allowance among them.
"""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.schema import Schema
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.estimation.geography import known_places
from tggan.model.marginals.survey import attributes, durations, network, people, time
from tggan.model.marginals.survey.counter import Counter, Marginals, Survey

# Units for each `Counter.noise`. With few, most goes to what every answer rests on.
FEW, MANY = 300, 8000
WEIGHTS = {  # with few units, and with many
    "dates": (10, 3),
    "clock": (4, 2),
    "weekdays": (5, 5),
    "lengths": (2.5, 1.8),
    "starts": (1.2, 0.6),
    "stays": (3, 1.5),
    "room": (0.8, 0.6),
    "pace": (0.6, 0.6),
    "moves": (1.6, 1),
    "departures": (0.8, 0.5),
    "arrivals": (1.5, 0.9),
    "returns": (0.7, 0.6),
    "overnight": (0.6, 0.15),
    "nodes": (4, 2),
    "loops": (4, 8),
    "parts": (13, 21),
    "balance": (5, 5),
    "stages": (6, 2),
    "periods": (1, 3),
    "flows": (13, 14),
    "travel times": (7, 4.5),
    "durations": (11, 11),
    "round trips": (1, 1),
    "people": (22, 24),
    "attributes": (11, 3.5),
}
UNMAPPED = {"flows": 2.5, "travel times": 3.0}  # they must then also show where the nodes lie
OF_CHAINS = ("lengths", "starts", "stays", "room", "pace", "moves", "departures", "returns")
FEW_NODES = 20
USUAL_ROWS = 50  # of a unit; the residuals of one with more count as those of several
VEHICLES_SHARE = 0.15  # of what people get: vehicles differ in little but their use


def survey(
    counter: Counter, schema: Schema, windows: Ints, users: Floats, chains: bool = True
) -> Marginals:
    """`windows` are those that could have trips, and `users` is a prior for the nodes' sizes.

    Without `chains`, each row is known to be a sample of its own.
    """
    state = Survey(counter, Binning(schema, windows), _shares(counter, schema, chains))
    volume = time.count_dates(state)
    time.count_clock(state)
    time.count_days(state)
    flows, places = network.count_network(state, users)
    if schema.durations is not None:
        durations.count_durations(state, flows, places)
    attributes.count_attributes(state)
    if schema.people_last:
        people.count_people(state)
    network.spend_the_rest(state)
    # Windows count from the first, and tables come in the order in which they are stored.
    first = state.binning.windows[0]
    timeline = replace(schema.timeline, origin=float(schema.timeline.time(first)))
    state.settle(schema=replace(schema, timeline=timeline), windows=state.binning.windows - first)
    return Marginals(state.binning, dict(sorted(state.tables.items())), volume, users)


def _shares(counter: Counter, schema: Schema, chains: bool) -> dict[str, float]:
    units = max(counter.people, 1) / max(counter.noise, 1e-9)
    heavy = max(counter.trips / max(counter.people, 1) / USUAL_ROWS, 1) ** 0.5
    many = float(np.interp(np.log(units * heavy), np.log([FEW, MANY]), [0, 1]))
    weights = {name: few ** (1 - many) * most**many for name, (few, most) in WEIGHTS.items()}
    if not schema.timeline.calendar and schema.layout.having("sample"):
        weights["dates"] /= 8  # such samples mostly share one window
    if not schema.timeline.kind_sizes:
        weights["clock"] += weights["weekdays"]
        weights["weekdays"] = 0
    if schema.durations is None:
        weights["travel times"] = weights["durations"] = 0
    if schema.durations is None or not schema.loops:
        weights["round trips"] = 0
    if known_places(schema.nodes) is None:
        weights = {name: weight * UNMAPPED.get(name, 1) for name, weight in weights.items()}
    if schema.places is None:
        weights["loops"] = 0
    if not schema.people_last:
        weights["people"] = weights["overnight"] = 0
    if schema.layout.person_is_vehicle:
        weights["people"] *= VEHICLES_SHARE
    if schema.layout.having("sample"):
        weights["overnight"] = 0
    if not chains or len(schema.nodes.names) > FEW_NODES:
        weights["stages"] = 0
    if not chains:
        weights |= dict.fromkeys(OF_CHAINS, 0)
    weights["attributes"] *= sum(not each.sum_of for each in schema.attributes) ** 1.25
    # A few nodes need little.
    for topic in ("nodes", "parts", "balance", "periods", "flows", "travel times"):
        weights[topic] *= min(len(schema.nodes.names) / 50, 1) ** 0.25
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}
