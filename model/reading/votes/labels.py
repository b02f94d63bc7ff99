"""Vote on whether a column follows from a node."""

import polars as pl

from tggan.model.reading.values.numbers import parse_numbers
from tggan.model.reading.votes.poll import FAINT, STRAYS, Compared, Tally

_DECIMALS = 4  # of a degree, or about 10 metres


def agreement(nodes: pl.Series, cells: pl.Series) -> Compared:
    """One unit at each node has choice 0. Others have 1 for its commonest label, or else 2."""

    def tally(pairs: pl.DataFrame) -> list[int]:
        commonest = pairs.group_by("node").agg(pl.col("weight").max())["weight"]
        same, units = int(commonest.sum()), int(pairs["weight"].sum())
        return [len(commonest), same - len(commonest), units - same]

    return Compared(pl.DataFrame({"node": nodes, "label": cells}), tally, 3)


def among_commonest(cells: pl.Series, most: int) -> Compared:
    """Choice 0 for the units that have one of the commonest values."""

    def tally(values: pl.DataFrame) -> list[int]:
        common = int(values["weight"].top_k(most).sum())
        return [common, int(values["weight"].sum()) - common]

    return Compared(cells.to_frame("value"), tally, 2)


def agrees(tally: Tally, named: bool) -> bool:
    """For a column whose name has the node's side. `named` is whether it names a place too."""
    _, same, other = tally.votes
    shown = tally.clear(1) or (named and tally.clear(0, 1))
    few = min(same / 2, max(2 * STRAYS * same, FAINT * tally.sigma))
    return shown and bool(other < few)


def beats_chance(tally: Tally, commonest: Tally) -> bool:
    """For any other column: one value for nearly everyone would agree at each node too."""
    firsts, same, other = tally.votes.clip(0)
    by_chance = commonest.of(1) * (same + other) / max(firsts + same + other, 1)
    allowed = max(STRAYS * by_chance, FAINT / 2 * tally.sigma)
    return bool(by_chance > 2 * FAINT * tally.sigma and other < allowed)


def rounded(texts: pl.Series) -> pl.Series:
    """Coordinates that differ by centimetres become the same text. Other cells stay."""
    degrees = parse_numbers(texts, False).fill_null(parse_numbers(texts, True))
    return degrees.round(_DECIMALS).cast(pl.String).fill_null(texts)
