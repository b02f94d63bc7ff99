"""A population's privacy budget, its charges, and the check that a request fits it."""

import math
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, replace
from datetime import datetime
from typing import Literal

from tggan.model.options.fields import option
from tggan.model.options.reading import Unit
from tggan.model.privacy.accounting.cost import Cost, delta_of_budget
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.accounting.years import Spending, by_year
from tggan.model.privacy.release.gate import Ruling

State = Literal["reserved", "measuring", "paused", "measured", "spent"]
Per = Literal["lifetime", "year"]

MONTHLY_ROUTINE = 13  # measurements in a year


@dataclass(frozen=True)
class Charge:
    """One measurement."""

    dataset_id: str = option(MISSING, "The dataset, which may have been deleted since.")
    job_id: str = option(MISSING, "The training job that asked for it.")
    state: State = option(
        MISSING,
        "reserved: its job has not started, and cancelling it frees the budget. paused: its "
        "job was interrupted, and the same training goes on from there for free. measured: its "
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
    first_year: int | None = option(None, "Of its trips. Null: it counts in every earlier year.")
    last_year: int | None = option(None, "Null: it counts up to the year in which it was made.")


@dataclass(frozen=True)
class YearTotal:
    """The measurements whose dates touch one calendar year."""

    year: int = option(MISSING, "The year of the trips.")
    spent: float = option(MISSING, "The epsilon that they come to.")
    delta: float = option(MISSING, "The delta at which that epsilon holds.")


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
    budget: float = option(MISSING, "The most epsilon, for life or for each year of trips.")
    spent: float = option(MISSING, "What all its measurements come to, with reservations.")
    remaining: float = option(MISSING, "The budget, less that or the costliest year's total.")
    delta: float = option(MISSING, "The delta at which `spent` holds.")
    budget_delta: float = option(MISSING, "The delta at which the budget holds.")
    per: Per = option(MISSING, "Whether the budget is for life, or for each calendar year.")
    years: tuple[YearTotal, ...] = option(MISSING, "By the year: each year's total.")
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
    spent_after: float = option(MISSING, "Its total with it.")
    year: int | None = option(None, "With a yearly budget, the year whose totals those are.")
    needed_budget: int | None = option(None, "If it is refused, a budget that would hold it.")
    yearly_budget: int | None = option(None, "Or a yearly one, for such a model each month.")
    refusal: str | None = option(None, "Why the budget cannot hold it, if it cannot.")
    release: Ruling | None = option(None, "What it would protect, and the terms of its release.")


@dataclass(frozen=True)
class Account:
    """A population's limit, and what counts against it."""

    name: str
    budget: float
    per: Per
    spendings: Sequence[Spending]

    @property
    def total(self) -> Cost:
        return Cost.total(each.cost for each in self.spendings)

    def limited(self, within: Spending | None = None) -> tuple[int | None, Cost]:
        """What the budget limits: the total, or else the year of `within` that has cost most."""
        if self.per == "lifetime":
            return None, self.total
        years = by_year(self.spendings, within).items()
        return max(years, key=lambda each: each[1].least_budget, default=(None, Cost(0, 0)))

    def having(self, new: Spending) -> "Account":
        return replace(self, spendings=[*self.spendings, new])

    def years(self, within: Spending | None = None) -> tuple[YearTotal, ...]:
        years = by_year(self.spendings, within).items() if self.per == "year" else ()
        return tuple(
            YearTotal(year, cost.stated_epsilon, cost.stated_delta) for year, cost in years
        )

    def needed(self, new: Spending) -> float:
        """The least budget that holds this too."""
        return self.having(new).limited(new)[1].least_budget

    def monthly_routine(self, new: Spending) -> int:
        """A yearly budget for such a measurement each month, and one more for the whole year."""
        routine = Cost.total([new.cost] * MONTHLY_ROUTINE).least_budget
        return math.ceil(max(routine, replace(self, per="year").needed(new)))

    def refusal(self, request: PrivateRequest, new: Spending, has_dates: bool) -> str | None:
        """Why it cannot pay, if it cannot. `has_dates` says whether the data's times are dates."""
        year, after = self.having(new).limited(new)
        if after.least_budget <= self.budget:
            return None
        whom = f'the population "{self.name}"' + (f" in {year}" if year else "")
        path, needed = f"PATCH /v1/populations/{self.name}", math.ceil(after.least_budget)
        if (epsilon := replace(after, selection_delta=0).least_budget) > self.budget:
            reason = (
                f"A measurement at epsilon {request.epsilon:g} would bring {whom} to epsilon "
                f"{rounded_up(epsilon):g}, past its budget of {self.budget:g}. Ask for a smaller "
                "epsilon"
            )
        else:
            reason = (
                f"The selections of {whom} would pass their share of its budget's delta of "
                f"{delta_of_budget(self.budget):g}. Ask for a smaller delta"
            )
        yearly = ""
        if has_dates and self.per == "lifetime":
            routine = self.monthly_routine(new)
            yearly = (
                f"For a new model each month, make it a budget of {routine} for each calendar "
                f'year of trips: {path} with {{"per": "year", "budget": {routine}}}, or with no '
                f"server, `tggan budget --per year --set {routine}`. Each training then needs "
                "start and end, and a person's total over all years grows without a limit. "
            )
        return (
            f'{reason}, or raise the budget: {path} with {{"budget": {needed}}}, or with no '
            f"server, `tggan budget --set`. {yearly}Training again with the dataset and settings "
            "of an earlier measurement is free."
        )


def rounded_up(epsilon: float) -> float:
    return math.ceil(epsilon * 100) / 100
