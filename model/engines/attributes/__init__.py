"""End times and edge attributes, added to the edges that either engine draws."""

from tggan.model.engines.attributes.marks import Marks

__all__ = ["Marks"]
