"""Releases, and the filters that limit every query to what a key may see."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, Select, delete, func, or_, select, true

from tggan.model.core.schema import Schema
from tggan.model.options.reading import Unit
from tggan.model.privacy.accounting.budget import rounded_up
from tggan.model.privacy.release.gate import Basis, Ruling, check_release, rule
from tggan.model.privacy.release.guarantee import Guarantee
from tggan.model.privacy.release.statement import (
    PopulationTotal,
    Statement,
    not_personal_statement,
    private_statement,
)
from tggan.store.backend import documents
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.records import generations, keys, ledger, models, screening
from tggan.store.records.measurements import MeasurementSpec
from tggan.store.tables import (
    GenerationRow,
    GrantRow,
    JobRow,
    Json,
    KeyRow,
    ModelRow,
    ReleaseRow,
)


def statement(
    db: Database, model: ModelRow, schema: Schema, basis: Basis | None, unit: Unit | None
) -> Statement:
    """For a trained model. InputError if it may not be released with this basis and unit."""
    candidate = screening.candidate(db, model, schema)
    check_release(candidate, basis, unit)
    if model.guarantee is None or candidate.protection is None:
        return not_personal_statement()
    guarantee = documents.load(Guarantee, model.guarantee)
    return private_statement(guarantee, candidate.protection, population_total(db, model))


def population_total(db: Database, model: ModelRow) -> PopulationTotal:
    """For a private model."""
    spec = MeasurementSpec.of(model)
    counted = ledger.counted_charges(db, spec.population)
    drawn = ledger.account(db, spec.population, [r for r, state in counted if state != "reserved"])
    own = next((ledger.spending(row) for row, _ in counted if row.key == spec.key), None)
    return PopulationTotal(
        spec.population,
        rounded_up(drawn.total.stated_epsilon),
        drawn.total.stated_delta,
        releases_without_privacy=len(ledger.disclosures(db, spec.population)),
        per=drawn.per,
        budget=drawn.budget,
        years=tuple(replace(each, spent=rounded_up(each.spent)) for each in drawn.years(own)),
    )


def ruling(db: Database, model: ModelRow) -> Ruling:
    return rule(screening.candidate(db, model, models.schema(db.store, model)))


def warning(db: Database, model: ModelRow) -> str | None:
    """For a release that was made by release 0.1.0 and stands, why the gate would now stop it."""
    release = None if model.screening is not None else db.get(ReleaseRow, model.id)
    if release is None or "unit_column" in release.statement:
        return None
    now = ruling(db, model)
    if now.allowed in ("yes", "if_not_personal"):
        return None
    return (
        f"This release stands, but would be stopped today. {now.reason} Withdraw it unless you "
        "accept that."
    )


def release(
    db: Database, model: ModelRow, to: Sequence[KeyRow], basis: str, statement: Json, by: KeyRow
) -> tuple[ReleaseRow, list[str]]:
    """Let exactly these keys use the model. Also gives the names of those that could before."""
    before = withdraw(db, model, except_keys=to)
    row = ReleaseRow(model_id=model.id, basis=basis, statement=statement, released_by=by.name)
    db.add(row)
    if basis == "not_personal":
        ledger.disclose(db, model, by.name)
    db.flush()
    db.add_all(GrantRow(model_id=model.id, key_id=key.id) for key in to)
    db.flush()
    return row, before or []


def withdraw(db: Database, model: ModelRow, except_keys: Sequence[KeyRow] = ()) -> list[str] | None:
    """The recipients, if there was a release. Their results are deleted, but for `except_keys`."""
    lost = (GenerationRow.model_id == model.id) & KeyRow.id.not_in([key.id for key in except_keys])
    # Once before the lock, for the order of locks, and once for what was added meanwhile.
    delete_results(db, lost)
    db.find(ModelRow, model.id, lock=True)
    delete_results(db, lost)
    before = recipients(db, model)
    withdrawal = delete(ReleaseRow).where(ReleaseRow.model_id == model.id)
    return before if db.changes(withdrawal) else None


def delete_results(db: Database, which: ColumnElement[bool]) -> None:
    """Consumers' stored results, finished or not. An open stream checks its own key."""
    stored = select(GenerationRow.id).join(KeyRow, KeyRow.id == GenerationRow.key_id)
    stored = stored.where(GenerationRow.stored, KeyRow.role == "consumer", which)
    for generation_id in db.scalars(stored.order_by(GenerationRow.job_id)).all():
        generations.delete(db, generation_id)


def recipients(db: Database, model: ModelRow) -> list[str]:
    """The keys that may use it, which leaves out those that have expired."""
    granted = select(KeyRow.name).join(GrantRow).where(GrantRow.model_id == model.id)
    return list(db.scalars(granted.where(keys.USABLE).order_by(KeyRow.name)))


def models_of(key: KeyRow) -> ColumnElement[bool]:
    return true() if key.role == "owner" else ModelRow.id.in_(_granted(key))


def _granted(key: KeyRow) -> Select[str]:
    return select(GrantRow.model_id).where(GrantRow.key_id == key.id)


def generations_of(key: KeyRow) -> ColumnElement[bool]:
    """Stored results. A consumer's are their own, for as long as the model is released to them."""
    kept = GenerationRow.stored & (func.coalesce(GenerationRow.expires_at, NOW) >= NOW)
    if key.role == "owner":
        return kept
    return kept & (GenerationRow.key_id == key.id) & GenerationRow.model_id.in_(_granted(key))


def jobs_of(key: KeyRow) -> ColumnElement[bool]:
    if key.role == "owner":
        return true()
    return JobRow.id.in_(select(GenerationRow.job_id).where(generations_of(key)))


def find_model(db: Database, key: KeyRow, reference: str) -> ModelRow | None:
    """By id, name@3, name@latest or name. The latest is the newest that is trained, if any is."""
    name, _, version = reference.partition("@")
    found = select(ModelRow).where(models_of(key))
    if version.isascii() and version.isdecimal() and len(version) < 10:
        return db.scalar(found.where(ModelRow.name == name, ModelRow.version == int(version)))
    if reference not in (name, f"{name}@latest"):
        return None
    best_first = ModelRow.id != reference, ModelRow.folder.is_(None), ModelRow.version.desc()
    matches = found.where(or_(ModelRow.id == reference, ModelRow.name == name))
    return db.scalar(matches.order_by(*best_first).limit(1))
