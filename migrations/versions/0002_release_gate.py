"""What the release gate keeps: each model's screening, and releases without privacy."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

EVENTS = sa.table(
    "events",
    sa.column("id"),
    sa.column("actor"),
    sa.column("action"),
    sa.column("subject"),
    sa.column("details", sa.JSON),
    sa.column("created_at"),
)
MODELS = sa.table("models", *map(sa.column, ("id", "name", "version", "dataset_id", "population")))


def upgrade() -> None:
    op.add_column("datasets", sa.Column("node_table", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("models", sa.Column("population", sa.String(), nullable=True))
    op.add_column("models", sa.Column("screening", sa.JSON(none_as_null=True), nullable=True))
    disclosures = op.create_table(
        "disclosures",
        sa.Column("model_id", sa.String(), nullable=False),
        sa.Column("population", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("released_by", sa.String(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("model_id", name=op.f("pk_disclosures")),
    )
    op.create_index(op.f("ix_disclosures_created_at"), "disclosures", ["created_at"], unique=False)
    op.create_index(op.f("ix_disclosures_population"), "disclosures", ["population"], unique=False)
    _fill_from_the_log(disclosures)


def _fill_from_the_log(disclosures: sa.Table) -> None:
    """The log also knows the datasets that were deleted, and the releases that were withdrawn."""
    actions = ("dataset.uploaded", "model.training_requested", "model.released")
    log = sa.select(EVENTS).where(EVENTS.c.action.in_(actions)).order_by(EVENTS.c.id)
    populations: dict[str, str] = {}
    stored = op.get_bind().execute(sa.select(MODELS)).all()
    names = {model.id: f"{model.name}@{model.version}" for model in stored}
    datasets = {model.id: model.dataset_id for model in stored}
    released: dict[str, dict[str, object]] = {}
    for _, actor, action, subject, details, created_at in op.get_bind().execute(log).all():
        if action == "dataset.uploaded":
            populations[subject] = details.get("population", "default")
        elif action == "model.training_requested":
            dataset = datasets.get(subject) or details.get("dataset_id")
            populations[subject] = populations.get(dataset, "default")
            if "version" in details:  # the events of `synthesize` had few details
                names.setdefault(subject, f"{details['name']}@{details['version']}")
            model = MODELS.update().where(MODELS.c.id == subject)
            op.execute(model.values(population=populations[subject]))
        elif details.get("basis") == "not_personal" and subject not in released:
            released[subject] = {
                "model_id": subject,
                "population": populations.get(subject, "default"),
                "model": names.get(subject, subject),
                "released_by": actor,
                "created_at": created_at,
            }
    op.bulk_insert(disclosures, list(released.values()))
