"""Privacy budgets."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field

from tggan.service.faults import quote
from tggan.service.schemas.base import Answer, Links, Request, example, explained, fields_of
from tggan.store.ledger import Ledger


def _check_name(name: str) -> str:
    if not (name.isascii() and name.replace("-", "").replace("_", "").isalnum()):
        raise explained(f"{quote(name)} cannot name a population. Use letters, digits, - and _.")
    return name


PopulationName = Annotated[str, Field(max_length=100), AfterValidator(_check_name)]


class BudgetRequest(Request):
    model_config = example(budget=12)

    budget: float = Field(gt=0, description="The most epsilon that all measurements may come to.")


class PopulationOut(fields_of(Ledger, base=Answer)):  # type: ignore[misc]
    """A population's ledger. Epsilons do not add up: 10 holds nine measurements at 3."""

    links: Links

    @classmethod
    def show(cls, ledger: Ledger) -> Self:
        return cls.of(ledger, links={"self": f"/v1/populations/{ledger.name}"})  # type: ignore[no-any-return]
