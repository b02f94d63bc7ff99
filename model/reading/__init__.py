"""Read an uploaded edge list into a dataset.

file -> raw cells -> table of text -> roles of its columns -> dataset and summary
"""

from tggan.model.reading.edge_list import read
from tggan.model.reading.errors import ReadError
from tggan.model.reading.node_table import read_nodes
from tggan.model.reading.summary import Summary

__all__ = ["ReadError", "Summary", "read", "read_nodes"]
