"""Serialise dataclasses as JSON, and read them back."""

from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(value: object) -> bytes:
    return _adapter(cast(Any, type(value))).dump_json(value)


def from_json(kind: type[T], data: bytes | str) -> T:
    return cast(T, _adapter(cast(Any, kind)).validate_json(data))
