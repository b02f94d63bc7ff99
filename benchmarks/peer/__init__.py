"""tggan beside the MOSTLY AI engine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Costs:
    training: float  # CPU seconds, from the file to a model that is ready
    rate: float  # edges for each CPU second
    megabytes: float  # resident at the peak, all processes together
    capped: bool = False  # whether the cap stopped the training
    dropped: float = 0.0  # the share of its rows that lay outside the window, and are not scored
