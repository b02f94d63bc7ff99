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
    """What `networkx.node_link_graph` gives, made as unpickling makes it: from its dictionaries.

    For small samples, the constructor and `add_edge` would cost more than all else in a download.
    """
    nodes: Json = {}
    ahead: Json = {}
    behind: Json = {} if data["directed"] else ahead
    for node in data["nodes"]:
        name = node.pop("id")
        nodes[name], ahead[name], behind[name] = node, {}, {}
    for edge in data["edges"]:
        source, target = edge.pop("source"), edge.pop("target")
        if parallel := ahead[source].get(target):
            parallel[len(parallel)] = edge
        else:
            ahead[source][target] = behind[target][source] = {0: edge}

    state = {"graph": data["graph"], "_node": nodes, "_adj": ahead, "__networkx_cache__": {}}
    if data["directed"]:
        state["_succ"], state["_pred"] = ahead, behind
    graph: nx.Graph[str] = object.__new__(nx.MultiDiGraph if data["directed"] else nx.MultiGraph)
    graph.__dict__ = state
    return graph
