"""Decide each column's role: node, time, person, sample, attribute or ignored."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Point:
    """The columns of a position. With a `spelling`, both are the same one."""

    end: str  # source, target or place
    lat: int
    lon: int
    spelling: str = ""


@dataclass
class Roles:
    """Columns by position. A time is one column, or a date column and a clock column."""

    source: int | None = None
    target: int | None = None
    place: int | None = None
    person: int | None = None
    sample: int | None = None
    count: int | None = None
    time: tuple[int, ...] = ()
    end_time: tuple[int, ...] = ()
    attributes: list[int] | None = None  # None leaves the choice to the defaults
    declined: set[str] = field(default_factory=set)  # options that were given as "none"
    directed: bool = True
    bipartite: bool = False  # each side numbers its own nodes
    contacts: bool = False  # laid out as contacts between people
    # Of the source, of the target, and any that repeat them. The nodes' columns are the latitudes.
    points: tuple[Point, ...] = ()
    stations: tuple[tuple[int, int], ...] = ()  # beside points: each column at both ends
    distance: int | None = None  # between points

    @property
    def taken(self) -> set[int]:
        single = (self.source, self.target, self.place, self.person, self.sample, self.count)
        columns = (*single, *self.time, *self.end_time, *(self.attributes or ()))
        pairs = (*((each.lat, each.lon) for each in self.points), *self.stations)
        columns += (self.distance, *(column for pair in pairs for column in pair))
        return {column for column in columns if column is not None}

    @property
    def ends(self) -> tuple[int, int]:
        """The columns of the nodes. For taps, both are the place."""
        first, second = (self.source, self.target) if self.place is None else (self.place,) * 2
        assert first is not None
        assert second is not None
        return first, second

    @property
    def ids(self) -> dict[str, int]:
        """The columns of the person and of the sample, in that order, if there are any."""
        both = {"person": self.person, "sample": self.sample}
        return {role: column for role, column in both.items() if column is not None}

    @property
    def missing(self) -> list[str]:
        needed = ("source", "target") if self.place is None else ("person",)
        return [role for role in needed if getattr(self, role) is None] + ["time"] * (not self.time)
