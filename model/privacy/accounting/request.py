"""Decide whether a request trains privately, and check it before any budget is spent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tggan.model.core.layout import Layout
from tggan.model.core.timeline import DAY
from tggan.model.errors import InputError
from tggan.model.options.privacy import DEFAULT_EPSILON, MAX_EPSILON, PrivacyOptions
from tggan.model.options.reading import ReadOptions, Unit
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.reading.errors import ReadError
from tggan.model.reading.roles.doubts import Doubt, answers
from tggan.model.time.window_options import declared_window

# Below this many units for each `Cost.noise`, selection cannot even find the busiest nodes.
FEWEST_UNITS_PER_NOISE = 80
# OpenDP's thresholds cannot reach a much smaller delta, once the selections have shared it out.
LEAST_DELTA = 1e-9
PLURALS: dict[Unit, str] = {
    "person": "people",
    "vehicle": "vehicles",
    "sample": "samples",
    "row": "rows",
}
WITHOUT_PRIVACY = 'train with "epsilon": null, for a model that has no guarantee'


@dataclass(frozen=True)
class PrivateRequest:
    """The settings that, with the dataset, identify a measurement."""

    unit: Unit
    epsilon: float
    delta: float
    audit: bool = False

    @property
    def cost(self) -> Cost:
        return Cost.allowed_by(self.epsilon, self.delta)


@dataclass(frozen=True)
class Census:
    """Exact counts of an upload. They are used only for refusals, which only owners see."""

    edges: int
    samples: int
    people: int | None

    def of(self, unit: Unit) -> int:
        return {"sample": self.samples, "row": self.edges}.get(unit, self.people or 0)


def settle(
    options: PrivacyOptions,
    layout: Layout,
    reading: ReadOptions,
    census: Census,
    doubts: Sequence[Doubt] = (),
) -> PrivateRequest | None:
    """Fill in the defaults and check the request. None if it trains on the real rows."""
    if options.epsilon is not None:
        _check_ids(layout, doubts)
    by_default = bool(layout.having("person")) or reading.unit is not None or layout.has_points
    if options.epsilon is None or (options.epsilon == "auto" and not by_default):
        return None
    epsilon = DEFAULT_EPSILON if options.epsilon == "auto" else float(options.epsilon)
    request = PrivateRequest(_unit(layout, reading), epsilon, options.delta, options.audit)
    people = any(doubt.kind == "people_as_nodes" for doubt in doubts)
    if layout.person_is_node or (people and layout.having("person")):
        raise InputError(
            "The nodes are people too, so a guarantee for the person column would not cover those "
            "who are named in others' rows. Upload with nodes that are places, or "
            f"{WITHOUT_PRIVACY}.",
            "person",
        )
    if layout.unsettled:
        raise InputError(
            "A private model must not show what a few people's cells decided, and in this file "
            f"they decide {'; and '.join(layout.unsettled)}. Nothing was spent. Upload it again "
            f"with that settled, or {WITHOUT_PRIVACY}.",
            "dataset_id",
        )
    _check_window(layout, reading)
    check_numbers(request, census.of(request.unit))
    return request


def check_delta(request: PrivateRequest) -> None:
    """For a new measurement. One that is stored already is not drawn again."""
    if request.delta < LEAST_DELTA:
        raise InputError(
            f"delta {request.delta:g} is too small for the noisy thresholds that select nodes and "
            f"values. Nothing was spent. Ask for a delta of {LEAST_DELTA:g} or more.",
            "delta",
        )


def _check_ids(layout: Layout, doubts: Sequence[Doubt]) -> None:
    if doubtful := [doubt for doubt in doubts if doubt.kind == "rider_ids"]:
        first, *others = answers(doubts, layout)
        raise ReadError(
            f"{doubtful[0].reason} {doubtful[0].advice} Or {WITHOUT_PRIVACY} and is never "
            "released.",
            options=first,
            others=others,
        )


def _unit(layout: Layout, reading: ReadOptions) -> Unit:
    personal = bool(layout.having("person"))
    if reading.unit in ("person", "vehicle") and not personal:
        raise InputError(
            f"unit={reading.unit} needs a column of ids. Upload with person=COLUMN, or with "
            "unit=sample or unit=row.",
            "unit",
        )
    if reading.unit in ("sample", "row") and reading.place is not None:
        raise InputError(
            f"unit={reading.unit} cannot be protected where taps become trips, since one tap is "
            "part of two trips. Leave unit out.",
            "unit",
        )
    return reading.unit or default_unit(layout)


def default_unit(layout: Layout) -> Unit:
    if layout.having("person"):
        return "vehicle" if layout.person_is_vehicle else "person"
    return "sample" if layout.having("sample") else "row"


def _check_window(layout: Layout, reading: ReadOptions) -> None:
    window = declared_window(reading, layout.axis)
    calendar = layout.axis == "calendar"
    if window == "all" or (calendar and window is not None and window > DAY):
        shorter = "window=1d or less" if calendar else "a shorter window"
        raise InputError(
            f"The window {reading.window} is longer than the private tables can model: they hold "
            f"the course of one day. Upload with {shorter}, or {WITHOUT_PRIVACY}.",
            "window",
        )
    if window is None and layout.axis == "plain" and not layout.having("sample"):
        raise InputError(
            "These times are plain numbers, so private training cannot tell how long a day is. "
            f"Upload with a window, such as window=86400 for seconds, or {WITHOUT_PRIVACY}.",
            "window",
        )


def fewest_units(epsilon: float, delta: float) -> float:
    return FEWEST_UNITS_PER_NOISE * Cost.allowed_by(epsilon, delta).noise


def check_numbers(request: PrivateRequest, units: int) -> None:
    needed = partial(fewest_units, delta=request.delta)
    fewest = needed(request.epsilon)
    if units >= fewest:
        return
    plural = PLURALS[request.unit]
    steps = (0.1, 0.2, 0.5, 1, 2, 3, 4, 5, 6, 8, 10, 20, 50, MAX_EPSILON)
    enough = next((epsilon for epsilon in steps if units >= needed(epsilon)), None)
    raising = f"raise epsilon to {enough:g}, " if enough else ""
    takes = f"at least {math.ceil(fewest):,}" if math.isfinite(fewest) else "millions"
    raise InputError(
        f"There are too few {plural} for useful private output: the dataset has {units:,}, and "
        f"epsilon {request.epsilon:g} takes {takes}. Nothing was spent. Upload more {plural}, "
        f"{raising}or {WITHOUT_PRIVACY}.",
        "epsilon",
    )
