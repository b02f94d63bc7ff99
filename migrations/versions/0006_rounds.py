"""The kept answers of a measurement, and the helpers that share its shards."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "answers",
        sa.Column("series", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_answers_dataset_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("series", "number", name=op.f("pk_answers")),
    )
    op.create_table(
        "helpers",
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("leader_id", sa.String(), nullable=False),
        sa.Column("leader_attempt", sa.Integer(), nullable=False),
        sa.Column("series", sa.String(), nullable=False),
        sa.Column("shard_rows", sa.Integer(), nullable=False),
        sa.Column("ready_attempt", sa.Integer(), nullable=True),
        sa.Column("shards", sa.JSON(), nullable=False),
        sa.Column("summed", sa.String(), nullable=True),
        sa.Column("step", sa.String(), nullable=True),
        sa.Column("sums", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_helpers_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", name=op.f("pk_helpers")),
        # Its exact sums must reach no write-ahead log, and so no archive or replica.
        prefixes=["UNLOGGED"] * (op.get_bind().dialect.name == "postgresql"),
    )
