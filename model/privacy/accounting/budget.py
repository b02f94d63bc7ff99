"""A population's privacy budget, its charges, and the check that a request fits it."""

import math
from dataclasses import MISSING, dataclass
from datetime import datetime
from typing import Literal

from tggan.model.options.fields import option
from tggan.model.options.reading import Unit
from tggan.model.privacy.accounting.cost import LIFETIME_DELTA, Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.release.gate import Ruling

State = Literal["reserved", "measuring", "measured", "spent"]


@dataclass(frozen=True)
class Charge:
    """One measurement."""

    dataset_id: str = option(MISSING, "The dataset, which may have been deleted since.")
    job_id: str = option(MISSING, "The training job that asked for it.")
    state: State = option(
        MISSING,
        "reserved: its job has not started, and cancelling it frees the budget. measured: its "
        "tables are stored, and training from them again is free. spent: they are gone.",
    )
    epsilon: float = option(MISSING, "The epsilon that was asked for.")
    delta: float = option(MISSING, "The delta that was asked for.")
    rho: float = option(
        MISSING,
        "Its cost in zero-concentrated privacy, which is what adds up. A measurement "
        "that stopped early cost only part of its epsilon.",
    )
    selection_delta: float = option(MISSING, "The part of delta that adds up.")
    requested_by: str = option(MISSING, "The name of the key that asked.")
    created_at: datetime = option(MISSING, "When it was requested.")


@dataclass(frozen=True)
class Disclosure:
    """A model of real rows that was released. Withdrawing or deleting it undoes nothing."""

    model_id: str = option(MISSING, "The model, which may have been deleted since.")
    model: str = option(MISSING, "Its name and version.")
    released_by: str = option(MISSING, "The name of the key that first released it.")
    created_at: datetime = option(MISSING, "When that was.")


@dataclass(frozen=True)
class Ledger:
    """A population's budget. Epsilons do not add up: 10 holds nine measurements at 3."""

    name: str = option(MISSING, "The population.")
    budget: float = option(MISSING, "The most epsilon that all its measurements may come to.")
    spent: float = option(MISSING, "The epsilon that they come to, with reservations.")
    remaining: float = option(MISSING, "The budget, less what is spent.")
    delta: float = option(MISSING, "The delta at which these epsilons hold.")
    charges: tuple[Charge, ...] = option(MISSING, "Its measurements, oldest first.")
    releases_without_privacy: tuple[Disclosure, ...] = option(
        (), "Models of its real rows that were released, oldest first. No epsilon covers them."
    )


@dataclass(frozen=True)
class Quote:
    """What a private training costs."""

    unit: Unit = option(MISSING, "What is protected.")
    epsilon: float = option(MISSING, "The privacy loss of its measurement.")
    delta: float = option(MISSING, "The chance that epsilon's bound fails.")
    reuses_tables: bool = option(MISSING, "Whether it is free, since it is measured already.")
    population: str = option(MISSING, "The population that pays.")
    budget: float = option(MISSING, "The population's budget.")
    spent_before: float = option(MISSING, "The population's total without this request.")
    spent_after: float | None = option(MISSING, "Its total with it; null if no budget holds that.")
    refusal: str | None = option(None, "Why the budget cannot hold it, if it cannot.")
    release: Ruling | None = option(None, "What it would protect, and the terms of its release.")


def refusal(name: str, budget: float, before: Cost, request: PrivateRequest) -> str | None:
    """Why a population that has spent `before` cannot pay for the request, if it cannot."""
    after = Cost.total([before, request.cost]).epsilon(LIFETIME_DELTA)
    if after <= budget:
        return None
    free = "Training again with the dataset and settings of an earlier measurement is free."
    if math.isinf(after):
        return (
            f'The population "{name}" has too little left of its lifetime delta of '
            f"{LIFETIME_DELTA:g} for this measurement. Ask for a smaller delta. {free}"
        )
    return (
        f"A measurement at epsilon {request.epsilon:g} would bring the population "
        f'"{name}" to epsilon {rounded_up(after):g}, past its budget of {budget:g}. Ask for a '
        f"smaller epsilon, or raise the budget: PATCH /v1/populations/{name} with "
        f'{{"budget": {math.ceil(after)}}}, or with no server, `tggan budget --set`. {free}'
    )


def rounded_up(epsilon: float) -> float:
    return math.ceil(epsilon * 100) / 100
