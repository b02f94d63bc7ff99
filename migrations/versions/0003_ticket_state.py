"""A ticket says how its download went."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    state = sa.Column("state", sa.String(), nullable=False, server_default="unused")
    op.add_column("tickets", state)
    op.add_column("tickets", sa.Column("problem", sa.JSON(none_as_null=True), nullable=True))
