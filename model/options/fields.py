"""Declare an option once, for both the API and the command line."""

from dataclasses import field
from typing import Any, ClassVar


class Options:
    """The base of every options dataclass: an unknown or non-finite value is an error."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


def option(default: Any, description: str, **limits: Any) -> Any:
    """A dataclass field. `limits` are pydantic's: `ge`, `gt`, `le`, `lt`, `max_length`."""
    return field(default=default, metadata={"description": description, **limits})
