"""How far a draw is from the noisy tables that bear on each of the report's questions.

A plausible version has the model's own faults, so only the tables can show those.
"""

import math
from collections.abc import Iterator

import numpy as np

from tggan.model.core.arrays import Floats, sum_by
from tggan.model.core.questions import QUIET_DATE
from tggan.model.core.timeline import DAY
from tggan.model.marginals.binning import TAILS
from tggan.model.marginals.estimation.dates import is_faint
from tggan.model.marginals.noisy import BOUNDING, FAINT, SURE, Noisy
from tggan.model.marginals.profiles import PREFIX, Profiles
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.marginals.trips import Trips

# A question is at least as far off as these. That shows a fit that was cut short.
TABLES = {
    "rest_day hour": "hours",
    "source": "nodes",
    "part source": "nodes_by_hour",
    "pair": "pairs",
    "route": "pairs",
    "phase route": "pairs_by_hour",
}
MOVES = "left_from stage last target_move"
FIRST, RETURN = 3, 2  # on its first axis and on its last
TRAITS = {
    "trips": "trips_each",
    "level places": "nodes_each",
    "level favourite": "favourite_pair",
    "level spread": "punctuality",
    "level resting": "weekends",
}
WEEKS = PREFIX + "level weeks"
RELATIONS = {
    "attribute_by_hour": {"hour", "daytime", "third"},
    "attribute_by_duration": {"duration", "duration_group", "duration_class", "long"},
}
OF_THE_PERIOD = ("weekdays", "dates", "lengths", "chains", "weekly_caps", "active", "retention")
MEAN_ERROR = (2 / math.pi) ** 0.5  # of a standard normal distribution
HIDDEN_LINK = 150  # such a link's error, over the relative noise in its attribute's counts
NEARLY = 2  # days
DECILES = 10  # into which the report cuts a trait
WITHIN_A_BIN = 0.2  # the error in a trait that puts everyone in one bin
LONG = (0.005, 0.12)  # the shares of the trips that the report takes to be long


def misfits(marginals: Marginals, trips: Trips) -> dict[str, float]:
    """By question, in the report's measure. `trips` are drawn from the model."""
    if is_faint(marginals.tables["date"]):  # then the period itself is a guess
        return dict.fromkeys(OF_THE_PERIOD, 1.0)
    found = *_of_dates(marginals), *_of_trips(marginals, trips), *_of_people(marginals, trips)
    return dict(sorted([*found, *_of_lost_links(marginals)]))  # which keeps each question's largest


def share_errors(marginals: Marginals, trips: Trips) -> Iterator[tuple[str, float]]:
    """By key, for the attributes of people. Versions keep those, so the table's error counts."""
    binning = marginals.binning
    for number, attribute in enumerate(binning.schema.attributes):
        if attribute.per_person and (name := f"value:{number}") in marginals.tables:
            table = marginals.tables[name]
            yield attribute.key, _distance(table, binning.count(name, trips), BOUNDING)


def _of_dates(marginals: Marginals) -> Iterator[tuple[str, float]]:
    """A holiday may be lost in the noise, and then looks like a closed day."""
    timeline, seen = marginals.binning.schema.timeline, marginals.tables["date"]
    if not timeline.calendar or timeline.length != DAY:
        return
    days = (timeline.time(marginals.binning.windows) // DAY).astype(np.int64)
    months = days[[0, -1]].astype("datetime64[D]").astype("datetime64[M]") + np.arange(2)
    first, after = months.astype("datetime64[D]").astype(np.int64)
    # Most exports hold whole months, so a period that nearly does may lack its ends.
    first = first if days[0] - first <= NEARLY else days[0]
    after = after if after - days[-1] <= NEARLY + 1 else days[-1]
    lacking = np.setdiff1d(np.arange(first, after), days)
    if np.isin(lacking % 7, days % 7).any() or seen.values.min() < FAINT * seen.sigma:
        hidden = FAINT * seen.sigma
        yield "worst_date", hidden / (hidden + QUIET_DATE * float(np.median(marginals.volume)))


def _of_trips(marginals: Marginals, trips: Trips) -> Iterator[tuple[str, float]]:
    binning, tails = marginals.binning, []
    for name, table in marginals.tables.items():
        if name in TABLES:
            yield TABLES[name], _distance(table, binning.count(name, trips))
        elif name == "rest_day length":
            # Versions hardly vary a day's length, so the table's own error counts here.
            yield "lengths", _distance(*_last_axis(table, binning.count(name, trips)), BOUNDING)
        elif name == "loop duration":
            yield "durations", _distance(*_last_axis(table, binning.count(name, trips)))
        elif name == MOVES:
            yield "chains", _distance(*_as_chains(table, binning.count(name, trips)))
        elif name in TAILS:
            tails += _tail_errors(table, binning.count(name, trips))
        elif "group:" in name or "class:" in name:
            for question in (each for each, axes in RELATIONS.items() if axes & {*name.split()}):
                yield question, _distance(table, binning.count(name, trips))
    if tails:
        yield "long_trips", float(np.mean(tails))


def _of_lost_links(marginals: Marginals) -> Iterator[tuple[str, float]]:
    """A link that did not stand out from the noise has no table, and yet may be there."""
    tables = marginals.tables
    for name in (name for name in tables if name.startswith("value:")):
        own = {name.replace("value", kind) for kind in ("group", "class")}
        related = {axis for table in tables if own & {*table.split()} for axis in table.split()}
        hidden = HIDDEN_LINK * tables[name].sigma / marginals.volume.sum()
        for question, axes in RELATIONS.items():
            if not axes & related:
                yield question.removeprefix("attribute_by_") + "_link", min(hidden, 1)


def _of_people(marginals: Marginals, trips: Trips) -> Iterator[tuple[str, float]]:
    """Versions keep the people, so the noise in their tables counts here.

    The fewer bins a trait fills, the more they hide of what its deciles show.
    """
    names = [name for name in TRAITS if PREFIX + name in marginals.tables]
    if not names:
        return
    profiles = Profiles(marginals.binning, trips)
    for name in names:
        table, drawn = _last_axis(marginals.tables[PREFIX + name], profiles.count(name))
        shares = table.shares()
        alike = float(shares @ shares)  # the chance that two people share a bin
        seen = _distance(table, drawn, 1) * math.sqrt(DECILES * alike)
        yield TRAITS[name], math.hypot(seen, WITHIN_A_BIN * alike)
    if WEEKS in marginals.tables:
        yield "active", _noise_in_weeks(*_last_axis(marginals.tables[WEEKS], profiles.count(WEEKS)))


def _noise_in_weeks(table: Noisy, drawn: Floats) -> float:
    """As a share of all people's active weeks."""
    weeks = np.arange(1, np.flatnonzero(drawn).max(initial=0) + 2)  # in proportion, for each bin
    total = max(weeks @ drawn[: len(weeks)], 1)
    return float(min(MEAN_ERROR * table.sigma * np.linalg.norm(weeks) / total, 1))


def _last_axis(table: Noisy, drawn: Floats) -> tuple[Noisy, Floats]:
    while drawn.ndim > 1:
        table, drawn = table.summed(0), drawn.sum(0)
    return table, drawn


def _as_chains(table: Noisy, drawn: Floats) -> tuple[Noisy, Floats]:
    """Of the trips after a day's first: those that return, go on, and start elsewhere."""
    left_from, *_, move = np.indices(drawn.shape)
    kind, used = np.where(left_from > 0, 2, move != RETURN), (left_from < FIRST) & (drawn > 0)
    seen, own = (sum_by(kind[used], each[used], 3) for each in (table.values, drawn))
    return Noisy(seen, table.sigma * math.sqrt(used.sum() / 3)), own


def _distance(table: Noisy, drawn: Floats, noises: float = 0) -> float:
    """The total variation distance, with the noise's part in it replaced by `noises` times that."""
    total = max(table.values.sum(), table.sigma, 1)
    drawn = drawn * total / max(drawn.sum(), 1)
    used = (drawn > table.sigma / 2) | (table.values > SURE * table.sigma)
    seen, noise = np.abs(table.values - drawn)[used].sum(), MEAN_ERROR * table.sigma * used.sum()
    return float(math.hypot(math.sqrt(max(seen**2 - noise**2, 0)), noises * noise) / total / 2)


def _tail_errors(table: Noisy, drawn: Floats) -> list[float]:
    """The relative errors in the shares beyond each cut, noise included."""
    seen, own = (np.cumsum(x[::-1])[::-1] / max(x.sum(), 1) for x in (table.values, drawn))
    size = np.maximum(seen, own)
    long = (size > LONG[0]) & (size < LONG[1])
    return list(np.abs(seen - own)[long] / size[long])
