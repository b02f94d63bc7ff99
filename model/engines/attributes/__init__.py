"""Durations and edge attributes, added to the edges that an engine generates."""

from tggan.model.engines.attributes.model import AttributeModel

__all__ = ["AttributeModel"]
