"""Settings of the ties engine."""

from dataclasses import dataclass

from tggan.model.options.fields import Options, option


@dataclass(frozen=True)
class TiesOptions(Options):
    max_steps: int | None = option(None, "The most rounds of calibration.", ge=1, le=10**8)
