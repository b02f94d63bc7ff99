"""What a model of coordinates knows about where points lie within its nodes."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Stations:
    """Those that some rows name beside their position."""

    labels: list[list[str | None]]  # of each station: its id, its name and so on
    cell: list[int]  # positions in `Places.node`
    weights: list[float]
    # For each value of `attribute`, or for all rows: at no station, at the end, the start, or both.
    shares: list[list[float]]
    attribute: str | None = None  # `Column.key`


@dataclass(frozen=True)
class Detours:
    """A distance column over the straight line, for each group of trips."""

    cuts: list[float]  # in logs
    shares: list[list[float]]  # of empty cells, of zeros, and of each bin between the cuts
    speeds: list[float]  # the cuts between the groups, in logs
    paces: list[float]  # the deciles of the column for each hour, in logs
    decimals: int


@dataclass(frozen=True)
class Places:
    """A node is one of the owner's zones, or a cell of the grid that holds finer cells.

    `node`, `weights` and either `cells` or `zones` have one entry for each place. Places are in
    order of their nodes.
    """

    node: list[int]
    weights: list[float]  # in proportion to the trips' ends in each
    cells: list[int] = field(default_factory=list)  # H3 indexes, of mixed resolutions
    zones: list[str] = field(default_factory=list)  # WKT
    counts: dict[str, list[float]] = field(default_factory=dict)  # the tables of `places/legs.py`
    noise: dict[str, float] = field(default_factory=dict)  # of each table
    factors: dict[str, list[float]] = field(default_factory=dict)  # in logs, fitted to the tables
    stations: Stations | None = None
    detours: Detours | None = None
