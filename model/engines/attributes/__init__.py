"""Durations and edge attributes, added to the edges that either engine generates."""

from tggan.model.engines.attributes.model import AttributeModel

__all__ = ["AttributeModel"]
