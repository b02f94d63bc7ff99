"""Temporal motifs: the shape of an edge together with the two that led to it.

An edge's predecessor is the latest earlier edge of its sample that touches either of its nodes.
So a motif is connected, also where a sample interleaves many conversations.
"""

import itertools

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints

NONE = -1
LETTERS = "ABCDEF"


def motifs(edges: pl.DataFrame, directed: bool) -> Ints:
    """(edges,) a code for the shape of up to three edges, or NONE for one with no predecessor."""
    ends = edges.select("source", "target").to_numpy()
    last = np.arange(len(ends))
    middle = _predecessors(edges["sample"].to_numpy(), ends)
    first = np.where(middle == NONE, NONE, middle[middle])
    codes = np.full(len(ends), NONE)
    for chain in ([middle, last], [first, middle, last]):
        whole = chain[0] != NONE
        flips = itertools.product([1] if directed else [1, -1], repeat=len(chain))
        spellings = (
            [node for at, way in zip(chain, flip, strict=True) for node in ends[at[whole]].T[::way]]
            for flip in flips
        )
        codes[whole] = np.min([_shape(nodes) for nodes in spellings], axis=0)
    return codes


def motif_label(code: int, directed: bool) -> str:
    """Such as A→B B→A."""
    letters = [LETTERS[int(digit) - 1] for digit in str(code)]
    link = "→" if directed else "-"
    return " ".join(a + link + b for a, b in zip(letters[::2], letters[1::2], strict=True))


def _predecessors(sample: Ints, ends: Ints) -> Ints:
    visits = (sample[:, None] << 32 | ends).ravel()
    order = np.argsort(visits, kind="stable")
    before = np.full(len(visits), NONE)
    before[order[1:]] = np.where(np.diff(visits[order]) == 0, order[:-1] // 2, NONE)
    source, target = before.reshape(-1, 2).T
    latest: Ints = np.maximum(source, target)
    return np.where(ends[:, 0] == ends[:, 1], source, latest)  # a loop does not precede itself


def _shape(nodes: list[Ints]) -> Ints:
    """One decimal digit for each node, which numbers them in order of appearance."""
    digits: list[Ints] = []
    code = highest = np.zeros(len(nodes[0]), dtype=np.int64)
    for node in nodes:
        digit = highest + 1
        for earlier, its_digit in zip(nodes, digits, strict=False):
            digit = np.where(node == earlier, its_digit, digit)
        digits.append(digit)
        code, highest = code * 10 + digit, np.maximum(highest, digit)
    return code
