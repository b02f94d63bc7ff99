"""The job that takes some of a training's shards, by running the same measurement beside it."""

from contextlib import suppress

from tggan.model.errors import InputError
from tggan.model.marginals.exact import exact_marginals
from tggan.model.preparation.sharded import prepare_shards
from tggan.model.privacy.accounting.shortfall import NothingKeptError
from tggan.model.privacy.measurement import measure
from tggan.store.backend.outages import storage_errors
from tggan.store.queue import helpers
from tggan.store.records import datasets, models
from tggan.store.records.measurements import MeasurementSpec
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.rounds.following import Follower, NotNeededError
from tggan.worker.rounds.waiting import DivergedError


def help_measure(attempt: Attempt) -> None:
    with suppress(NotNeededError, NothingKeptError), storage_errors():
        try:
            _follow(attempt)
        except DivergedError:
            raise InputError(
                "This worker asks other questions than the training's own, which goes on without "
                "it. Run the same release on all workers."
            ) from None
    with attempt.finish():
        pass


def _follow(attempt: Attempt) -> None:
    store = attempt.store
    with store.read() as db:
        row = helpers.while_led(db, attempt.job.id)
        if row is None:
            return
        model = models.get(db, attempt.job.subject_id)
    shards = datasets.sharded(store, model, Follower(attempt, row.series), row.shard_rows)
    if model.privacy is not None:
        measure(shards, MeasurementSpec.of(model).request)
    else:
        schema, _, every = prepare_shards(shards)
        exact_marginals(schema, every)
