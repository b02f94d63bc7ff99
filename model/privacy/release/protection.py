"""What a private model protects, named by its column, and whom that leaves out."""

from dataclasses import dataclass

from tggan.model.core.layout import Layout
from tggan.model.options.reading import ReadOptions, Unit
from tggan.model.reading.errors import quoted
from tggan.model.reading.roles.column_names import ColumnName

_CARRIED = {
    "vehicle": "Riders and passengers",
    "driver": "Passengers",
    "device": "The people who use the devices",
    "id": "Travellers",
}


@dataclass(frozen=True)
class Protection:
    unit: Unit  # "person" only where every row is covered by its traveller's own id
    column: str | None
    protects: str  # such as 'one driver in column "driver_id", with all its rows'
    leaves_out: str

    @classmethod
    def of(cls, measured: Unit, layout: Layout, reading: ReadOptions) -> "Protection":
        """`measured` is the unit whose rows the measurement bounded together."""
        if measured == "row" and (counts := layout.having("count")):
            protects = (
                f"one trip of those that column {quoted(counts[0].name)} counts, not a whole row"
            )
            return cls("row", None, protects, _people_left_out("trip", "makes"))
        if measured == "row":
            return cls("row", None, "one row", _people_left_out("row", "has"))
        if measured == "sample":
            column = next((each.name for each in layout.having("sample")), None)
            which = f" in column {quoted(column)}" if column else ""
            protects = f"one sample{which}, with all its rows"
            return cls("sample", column, protects, _people_left_out("sample", "is in"))
        column = layout.having("person")[0].name
        name, where = ColumnName.of(column), f"in column {quoted(column)}"
        alone = reading.anonymous_rows == "separate"
        or_row = ", or one row that has no id" * alone
        # Release 0.1.0 measured drivers and devices as people, so the name is read again.
        if measured == "vehicle" or (name.carrier and reading.unit != "person"):
            noun = name.noun
            return cls(
                "vehicle",
                column,
                f"one {noun} {where}, with all its rows{or_row}",
                f"{_CARRIED[noun]} are not covered. The guarantee is for each {noun} {where}, so "
                f"the trips of someone who travels with many {noun}s can show.",
            )
        several = "A person with several ids, such as two cards. Each id is protected on its own."
        if alone:
            return cls(
                "row",
                column,
                f"one id {where}, with all its rows{or_row}",
                f"Travellers with no id {where} are not covered. Each of their rows is protected "
                f"on its own, so the trips of one who has many rows can show. {several}",
            )
        return cls("person", column, f"one person {where}, with all their rows", several)


def _people_left_out(unit: str, verb: str) -> str:
    return (
        f"People are not covered. The guarantee is for each {unit}, so the trips of someone who "
        f"{verb} many {unit}s can show."
    )
