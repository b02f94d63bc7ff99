"""Each key's share of the workers, and the bytes that a stored result is expected to take."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "shares",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_shares")),
    )
    for name in ("expected_size", "expected_chunks_size"):
        column = sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
        op.add_column("generations", column)
