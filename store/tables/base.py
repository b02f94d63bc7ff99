"""What all tables share. A time is a number of seconds since 1970, by the database's clock."""

import secrets
from typing import Annotated, Any, Literal

from sqlalchemy import JSON, BigInteger, Double, MetaData, String
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from tggan.store.backend.clock import NOW

Json = dict[str, Any]
Id = Annotated[str, mapped_column(primary_key=True)]
Count = Annotated[int, mapped_column(BigInteger, default=0)]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


class Row(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {Json: JSON(none_as_null=True), float: Double, Literal: String}  # noqa: RUF012
    __mapper_args__ = {"eager_defaults": True}  # noqa: RUF012


class Dated:
    created_at: Mapped[float] = mapped_column(default=NOW, index=True)
