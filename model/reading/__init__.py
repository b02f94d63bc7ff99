"""Edge lists as people really have them.

file -> grid of cells -> table of text -> roles of its columns -> dataset and summary
"""

from tggan.model.reading.edges import read
from tggan.model.reading.node_table import read_nodes
from tggan.model.reading.refusal import ReadError
from tggan.model.reading.summary import Summary

__all__ = ["ReadError", "Summary", "read", "read_nodes"]
