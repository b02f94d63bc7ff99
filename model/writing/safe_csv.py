"""Write CSV with formulas escaped, so that a spreadsheet runs none of it (CSV injection)."""

from io import BytesIO

import polars as pl

FORMULA = r"(?s)^(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20].)"  # also in full width
NUMBER = r"^[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?$"


def csv_header(names: list[str]) -> bytes:
    return csv_lines(pl.DataFrame([[name] for name in names], orient="col"))


def csv_lines(table: pl.DataFrame) -> bytes:
    """The rows, with no header."""
    lines = BytesIO()
    pl.DataFrame([_escape_formulas(column) for column in table]).write_csv(
        lines, include_header=False
    )
    return lines.getvalue()


def _escape_formulas(column: pl.Series) -> pl.Series:
    """An apostrophe makes a spreadsheet show the text after it as it is."""
    if isinstance(column.dtype, pl.Enum):
        vocabulary = _escape_formulas(column.dtype.categories)
        if vocabulary.equals(column.dtype.categories):
            return column
        return vocabulary.gather(column.to_physical()).alias(column.name)
    if column.dtype not in (pl.String, pl.Categorical):
        return column
    text = column.cast(pl.String)
    if "0" <= str(text.min()) <= str(text.max()) < ":":
        return text  # all start with a digit, as times do, which is quicker to see than a match
    is_formula = text.str.contains(FORMULA)
    if not is_formula.any():
        return text
    is_formula &= ~text.str.contains(NUMBER)
    return ("'" + text).zip_with(is_formula, text).alias(column.name)
