"""Cursor pagination, newest first, so that new rows never shift a page."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import Field
from sqlalchemy import Select, inspect, tuple_

from tggan.service.http.problems import Problem
from tggan.service.schemas.base import Answer
from tggan.store.backend.database import Database

Item = TypeVar("Item")

LARGEST_ID = 2**31 - 1


class Page(Answer, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The path of the next page, if there is one.")


class Pager:
    def __init__(self, request: Request, limit: int, after: str | None) -> None:
        self._request, self._limit, self._after = request, limit, after

    def page(self, db: Database, rows: Select[Any], show: Callable[[Any], Item]) -> Page[Item]:
        """`rows` selects from one table that has `created_at`."""
        table = rows.column_descriptions[0]["entity"]
        (key,) = inspect(table).primary_key
        if self._after is not None:
            place = _parse(self._after, key.type.python_type)
            rows = rows.where(tuple_(table.created_at, key) < place)
        newest_first = rows.order_by(table.created_at.desc(), key.desc())
        found = db.scalars(newest_first.limit(self._limit + 1)).all()
        following = None
        if len(found) > self._limit:
            last = found[self._limit - 1]
            following = self._path(f"{last.created_at}~{getattr(last, key.name)}")
        return Page(items=[show(row) for row in found[: self._limit]], next=following)

    def page_of_names(self, names: Sequence[str], show: Callable[[str], Item]) -> Page[Item]:
        """For a short list that is in the order of its names."""
        found = [name for name in names if name > (self._after or "")]
        following = self._path(found[self._limit - 1]) if len(found) > self._limit else None
        return Page(items=[show(name) for name in found[: self._limit]], next=following)

    def _path(self, after: str) -> str:
        url = self._request.url.include_query_params(after=after)
        return f"{url.path}?{url.query}"


def _parse(after: str, kind: type) -> tuple[float, Any]:
    time, found, key = after.partition("~")
    try:
        if found and math.isfinite(float(time)) and (kind is str or 0 <= int(key) <= LARGEST_ID):
            return float(time), kind(key)
    except ValueError:
        pass
    raise Problem(422, "after is not a place in this list. Follow the last page's next.", "after")


async def _pager(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")] = 100,
    after: Annotated[str | None, Query(description="Set by the last page's `next`.")] = None,
) -> Pager:
    return Pager(request, limit, after)


Paging = Annotated[Pager, Depends(_pager)]


def given(**filters: object) -> dict[str, object]:
    """For `filter_by`: the filters of a list that the request has."""
    return {column: value for column, value in filters.items() if value is not None}
