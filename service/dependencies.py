"""FastAPI dependencies: the service's state, the store and the caller's key.

Each dependency is a coroutine, which keeps it off the thread pool.
"""

from collections.abc import Callable
from typing import Annotated, TypeVar

import anyio
from fastapi import Depends, Request

from tggan.service.limits import Limits, Rates, Slots
from tggan.service.metrics import Metrics
from tggan.store.backend.database import Store
from tggan.store.tables import KeyRow

Result = TypeVar("Result")


class Service:
    """The state of one API process."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self.store, self.limits = store, limits
        self.metrics = Metrics()
        self.rates = Rates(limits.max_calls_per_second)
        self.streams = Slots("open streams", limits.max_streams, "max_streams")
        self.uploads = Slots("uploads under way", limits.max_uploads, "max_uploads")
        self.readers = anyio.Semaphore(limits.max_readers)
        self.scorers = anyio.Semaphore(limits.max_readers)  # apart, so consumers delay no upload
        self.counters = anyio.Semaphore(limits.max_readers)

    async def read(self, function: Callable[..., Result], *arguments: object) -> Result:
        """For a coroutine: `function(db, *arguments)`, off the event loop."""

        def run() -> Result:
            with self.store.read() as db:
                return function(db, *arguments)

        return await anyio.to_thread.run_sync(run)


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def store_of(request: Request) -> Store:
    return (await service_of(request)).store


async def key_of(request: Request) -> KeyRow:
    key: KeyRow = request.state.key
    return key


async def any_role(request: Request) -> KeyRow:
    """Only a route that itself depends on this is open to consumers."""
    return await key_of(request)


App = Annotated[Service, Depends(service_of)]
Storage = Annotated[Store, Depends(store_of)]
Owner = Annotated[KeyRow, Depends(key_of)]
Caller = Annotated[KeyRow, Depends(any_role)]
