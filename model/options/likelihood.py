"""Settings of the likelihood engine."""

from dataclasses import dataclass

from tggan.model.options.fields import Options, option


@dataclass(frozen=True)
class LikelihoodOptions(Options):
    """A setting that is left out is chosen from the data's size and shape."""

    width: int | None = option(None, "The width of the network's hidden layers.", ge=8, le=1024)
    memory: int | None = option(None, "How many recent edges a step can point at.", ge=3, le=128)
    max_steps: int | None = option(None, "The most optimiser steps to take.", ge=1, le=10**8)
