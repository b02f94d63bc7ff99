"""Parse a request's `where` conditions into attribute codes."""

import math

from tggan.model.core.schema import Attribute, Schema
from tggan.model.errors import InputError

MOST_LISTED = 12


def parse_conditions(schema: Schema, where: tuple[str, ...]) -> dict[str, list[int]]:
    """The codes allowed for each attribute's key. Several values of one column are alternatives."""
    columns = {column.key: column for column in schema.layout.having("attribute")}
    by_name = {columns[attribute.key].name: attribute for attribute in schema.attributes}
    allowed: dict[str, list[int]] = {}
    for condition in where:
        # Names and values may hold colons themselves, so the longest name that fits wins.
        name = max((n for n in by_name if condition.startswith(f"{n}:")), key=len, default=None)
        if name is None:
            known = f"Its attributes are {_listed(list(by_name))}." if by_name else "It has none."
            raise InputError(
                f'where="{condition}" is not column:value for an attribute of this model. {known}',
                "where",
            )
        attribute = by_name[name]
        if attribute.sum_of:
            raise InputError(
                f'"{name}" is the sum of other columns. Fix those, or filter the output.', "where"
            )
        code = _code(name, attribute, columns[attribute.key].numeric, condition[len(name) + 1 :])
        allowed.setdefault(attribute.key, []).append(code)
    return allowed


def _code(name: str, attribute: Attribute, numeric: bool, text: str) -> int:
    highs = attribute.highs or attribute.values
    exact = {
        low: code
        for code, (low, high) in enumerate(zip(attribute.values, highs, strict=True))
        if low == high
    }
    try:
        return exact[(float(text) if numeric else text.strip()) if text.strip() else None]
    except (KeyError, ValueError):
        choices = [
            f"{v:.15g}" if isinstance(v, float) and math.isfinite(v) else v or "" for v in exact
        ]
        fix = f"Choose one of {_listed(choices)}." if choices else "Filter the output instead."
        why = "is modelled in ranges, and cannot be fixed at" if attribute.highs else "has no value"
        raise InputError(f'"{name}" {why} "{text}". {fix}', "where") from None


def _listed(names: list[str] | list[str | float]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(f'"{name}"' for name in names[:MOST_LISTED]) + more
