"""Node-link JSON as networkx graphs."""

import json
from collections.abc import Iterable, Iterator

import networkx as nx

from tggan.client.connection import Json

# One parse of many lines shares their keys. Much longer runs keep the garbage collector busy.
PARSED_BYTES = 8192


def read_graphs(pieces: Iterable[bytes]) -> Iterator["nx.Graph[str]"]:
    """`pieces` are lines of node-link JSON, cut anywhere."""
    unread = bytearray()
    for piece in pieces:
        for start in range(0, len(piece), PARSED_BYTES):
            unread += (part := piece[start : start + PARSED_BYTES])
            if b"\n" in part:
                lines, _, unread = unread.rpartition(b"\n")
                yield from map(_graph, json.loads(b"[" + lines.replace(b"\n", b",") + b"]"))


def _graph(data: Json) -> "nx.Graph[str]":
    """`networkx.node_link_graph` gives the same, but copies each graph and takes twice as long."""
    graph: nx.Graph[str] = nx.MultiDiGraph() if data["directed"] else nx.MultiGraph()
    graph.graph.update(data["graph"])
    for node in data["nodes"]:
        graph.add_node(node.pop("id"), **node)
    for edge in data["edges"]:
        graph.add_edge(edge.pop("source"), edge.pop("target"), **edge)
    return graph
