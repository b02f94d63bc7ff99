"""The database's clock, which is the one that all machines share."""

from typing import Any

from sqlalchemy import Double
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement


class Now(FunctionElement[float]):
    """Seconds since 1970, as of the statement that holds it."""

    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _on_postgres(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


@compiles(Now, "sqlite")
def _on_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


NOW = Now()
