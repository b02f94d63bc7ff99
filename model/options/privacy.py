"""Options for differential privacy."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.errors import InputError
from tggan.model.options.fields import Options, option

DEFAULT_EPSILON = 3.0
MAX_EPSILON = 100.0


@dataclass(frozen=True)
class PrivacyOptions(Options):
    """What is protected is the dataset's `unit`."""

    epsilon: float | Literal["auto"] | None = option(
        "auto",
        "The privacy loss, above 0 and up to 100: smaller is more private. Left out, it is 3 for "
        "a dataset with a person column, a unit or coordinates. null trains on the real rows.",
    )
    delta: float = option(
        1e-6,
        "The chance that epsilon's bound fails. A new measurement takes 1e-9 or more.",
        ge=1e-12,
        le=1e-5,
    )
    audit: bool = option(
        False, "Keep a tenth of the people out of a private model, for the report's leak audit."
    )

    def __post_init__(self) -> None:
        if (
            self.epsilon is not None
            and self.epsilon != "auto"
            and not 0 < self.epsilon <= MAX_EPSILON
        ):
            raise InputError(
                f"epsilon must be above 0 and at most {MAX_EPSILON:g}. To train on the real rows, "
                "with no guarantee, set it to null.",
                "epsilon",
            )
