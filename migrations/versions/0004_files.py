"""Datasets of many files, the dates of a training, and budgets for each year."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("pseudonym_key", sa.String(), nullable=True))
    for table in ("datasets", "models"):
        last_file = sa.Column("last_file", sa.Integer(), nullable=False, server_default="0")
        op.add_column(table, last_file)
    op.add_column("models", sa.Column("dates", sa.JSON(none_as_null=True), nullable=True))
    op.create_table(
        "files",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("folder", sa.String(), nullable=False),
        sa.Column("overview", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("part", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("summary", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_files_dataset_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_files")),
    )
    op.create_index(op.f("ix_files_created_at"), "files", ["created_at"], unique=False)
    op.create_index(op.f("ix_files_dataset_id"), "files", ["dataset_id"], unique=False)
    per = sa.Column("per", sa.String(), nullable=False, server_default="lifetime")
    op.add_column("populations", per)
    op.add_column("charges", sa.Column("first_year", sa.Integer(), nullable=True))
    op.add_column("charges", sa.Column("last_year", sa.Integer(), nullable=True))
