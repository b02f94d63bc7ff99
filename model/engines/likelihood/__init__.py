"""A walk generator trained by maximum likelihood. docs/models.md describes it."""

from tggan.model.engines.likelihood.engine import LikelihoodEngine

__all__ = ["LikelihoodEngine"]
