"""Settings of the adversarial engine."""

from dataclasses import dataclass

from tggan.model.options.fields import Options, option


@dataclass(frozen=True)
class AdversarialOptions(Options):
    """The settings of TG-GAN (Zhang et al. 2021, appendix A.4)."""

    max_steps: int | None = option(None, "The most generator steps to take.", ge=1, le=10**8)
