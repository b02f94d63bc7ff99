"""Run a creating call once for each Idempotency-Key, within the key's job limit."""

import hashlib
import json
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Request, Response

from tggan.service.dependencies import Service, key_of, service_of
from tggan.service.http.problems import Problem
from tggan.service.limits import too_many
from tggan.service.schemas.base import Answer
from tggan.store.backend.database import Database
from tggan.store.queue import jobs
from tggan.store.records import idempotency
from tggan.store.tables import IdempotentCallRow, KeyRow

Made = TypeVar("Made", bound=Answer)

HEADER = "Idempotency-Key"


class IdempotentCall:
    def __init__(self, service: Service, key: KeyRow, response: Response, token: str | None):
        self._service, self._key, self._response, self._token = service, key, response, token
        self._fingerprint = hashlib.sha256()

    @property
    def repeatable(self) -> bool:
        return self._token is not None

    def add_to_fingerprint(self, content: object) -> None:
        """Add to what a repeated call must have in common with the first."""
        self._fingerprint.update(json.dumps(content, sort_keys=True).encode())

    def once(self, shape: type[Made], make: Callable[[Database], Made]) -> Made:
        """Run `make` in a transaction, unless this call has been answered before."""
        with self._service.store.write() as db:
            if self.repeatable:
                db.lock(f"calls of {self._key.id}")
            answer = self.earlier(db, shape)
            if answer is None:
                answer = make(db)
                self._remember(db, answer)
        if location := getattr(answer, "links", {}).get("self"):
            self._response.headers["Location"] = location
        return answer

    def earlier(self, db: Database, shape: type[Made]) -> Made | None:
        call = self._token and idempotency.recall(db, self._key.id, self._token)
        if not call:
            return None
        if call.fingerprint != self._fingerprint.hexdigest():
            detail = f"This {HEADER} was used for a different request. Make a new one for each."
            raise Problem(422, detail, HEADER)
        self._response.headers["Idempotent-Replayed"] = "true"
        return shape.model_validate(call.answer)

    def admit_job(self, db: Database) -> None:
        """Call it in the transaction that adds a job."""
        db.lock(f"calls of {self._key.id}")
        limit = self._service.limits.max_queued_jobs
        if jobs.count_unfinished(db, self._key.id) >= limit:
            fix = "Wait for one to end, or cancel one."
            raise too_many("unfinished jobs", limit, "max_queued_jobs", fix)

    def _remember(self, db: Database, answer: Answer) -> None:
        if self._token is not None:
            call = IdempotentCallRow(
                key_id=self._key.id,
                token=self._token,
                fingerprint=self._fingerprint.hexdigest(),
                answer=answer.model_dump(mode="json", exclude=set(answer.secrets)),
            )
            idempotency.remember(db, call)


async def _creation(
    request: Request,
    response: Response,
    token: Annotated[
        str | None,
        Header(
            alias=HEADER,
            min_length=1,
            max_length=255,
            description="Any unique text. For a day, a repeat of the call gets the first answer.",
        ),
    ] = None,
) -> IdempotentCall:
    creation = IdempotentCall(await service_of(request), await key_of(request), response, token)
    creation.add_to_fingerprint([request.url.path, sorted(request.query_params.multi_items())])
    if request.scope["route"].body_field and await request.body():
        creation.add_to_fingerprint(await request.json())
    return creation


Create = Annotated[IdempotentCall, Depends(_creation)]
