"""Requests and responses for keys and tickets."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from tggan.service.schemas.base import (
    Answer,
    Links,
    Name,
    Request,
    example,
    explained,
    with_example,
)
from tggan.store.records.keys import Role
from tggan.store.records.tickets import TICKET_SECONDS
from tggan.store.tables import KeyRow

LONGEST_LIFE = timedelta(days=36_500)


class KeyRequest(Request):
    model_config = example(name="planning", role="consumer")

    name: Name = Field(description="Releases and the event log use it.")
    role: Role = Field(description="A consumer sees only the models that are released to the key.")
    expires: datetime | None = Field(
        None, description="When it stops working, such as 2040-01-31T12:00Z. UTC by default."
    )

    @field_validator("expires", mode="wrap")
    @classmethod
    def _in_the_future(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> datetime | None:
        if value is None:
            return None
        now = datetime.now(UTC)
        with suppress(ValidationError):
            expires: datetime = validate(value)
            expires = expires.replace(tzinfo=expires.tzinfo or UTC)
            if now < expires < now + LONGEST_LIFE:
                return expires
        raise explained(
            "expires should be a time in the next 100 years, such as "
            f"{now + timedelta(days=90):%Y-%m-%dT%H:%MZ}. Leave it out for a key that lasts."
        )


class KeyOut(Answer):
    id: str = with_example("key_e75af2f6697164d37248")
    name: str = with_example("planning")
    role: Role
    created_at: datetime
    expires: datetime | None
    expired: bool = Field(False, description="Whether that time has passed.")
    links: Links

    @classmethod
    def show(cls, key: KeyRow, path: str | None = None, /, **more: Any) -> Self:
        links = {"self": path or f"/v1/keys/{key.id}", "models": "/v1/models"}
        expired = key.expires_at is not None and key.expires_at <= time.time()
        return cls.of(key, expires=key.expires_at, expired=expired, links=links, **more)


class NewKeyOut(KeyOut):
    secrets = ("key",)

    key: str | None = Field(
        None, description="Shown once and never stored, so null in the answer to a repeated call."
    )


class TicketRequest(Request):
    model_config = example(url="/v1/models/city@latest/edges?format=csv")

    url: str = Field(description="The path and query of a GET call.", max_length=8000)

    @field_validator("url")
    @classmethod
    def _of_this_service(cls, url: str) -> str:
        if not url.startswith("/v1/") or "#" in url:
            raise explained("url should be a path that starts with /v1/, and has no #.")
        return url


class TicketOut(Answer):
    url: str = with_example(
        "/v1/models/city@latest/edges?format=csv&ticket=...",
        f"Works once with no key, within {TICKET_SECONDS} seconds.",
    )
    links: Links


class TicketUseOut(Answer):
    state: Literal["unused", "sending", "sent", "broken"] = Field(
        description="sent: the whole answer has left the service."
    )
    problem: dict[str, Any] | None = Field(description="The `status` and `detail` of a broken one.")
