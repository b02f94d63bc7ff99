"""TG-GAN (Zhang et al. 2021): an LSTM generator of truncated walks, against an LSTM critic."""

from tggan.model.engines.adversarial.engine import AdversarialEngine

__all__ = ["AdversarialEngine"]
