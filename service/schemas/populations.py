"""Requests and responses for privacy budgets."""

from typing import Self

from pydantic import Field

from tggan.model.privacy.accounting.budget import Ledger, Per
from tggan.service.schemas.base import Answer, Links, Request, example, fields_of


class BudgetRequest(Request):
    model_config = example(budget=12)

    budget: float | None = Field(
        None, gt=0, description="The most epsilon that the measurements may come to."
    )
    per: Per | None = Field(
        None,
        description="lifetime, as at first, or year: a limit for each calendar year of trips, so "
        "that the total over all years grows without one. Left out, it stays as it is.",
    )


class PopulationOut(fields_of(Ledger, base=Answer)):  # type: ignore[misc]
    """A population's ledger. Epsilons do not add up: 10 holds nine measurements at 3."""

    links: Links

    @classmethod
    def show(cls, ledger: Ledger) -> Self:
        return cls.of(ledger, links={"self": f"/v1/populations/{ledger.name}"})  # type: ignore[no-any-return]
