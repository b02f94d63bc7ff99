"""End times and edge attributes, added to the edges that either engine draws."""

from tggan.model.engines.marks.marks import Marks

__all__ = ["Marks"]
