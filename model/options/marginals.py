"""Options of the `marginals` engine."""

from dataclasses import dataclass

from tggan.model.options.fields import Options, option


@dataclass(frozen=True)
class MarginalsOptions(Options):
    max_steps: int | None = option(
        None, "The most rounds of simulating and correcting. Left out, it is 18.", ge=1, le=10**7
    )
