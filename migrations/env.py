"""Runs the migrations inside the transaction of `tggan.store.backend.migrate`."""

from alembic import context

from tggan.store.tables import Row

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Row.metadata,
    render_as_batch=True,
)
context.run_migrations()
