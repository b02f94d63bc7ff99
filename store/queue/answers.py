"""The answers of a measurement's rounds, kept in order for its helpers and for a later attempt.

A series is named for a private measurement's charge, or for the job that takes exact tables.
"""

from sqlalchemy import delete, select

from tggan.store.backend.database import Database
from tggan.store.errors import LeaseLostError
from tggan.store.tables import AnswerRow


def of_charge(charge_id: int) -> str:
    return f"charge {charge_id}"


def open_series(db: Database, series: str, dataset_id: str) -> None:
    """Its rounds count from 1."""
    db.add(AnswerRow(series=series, number=0, dataset_id=dataset_id, step="", content=b""))
    db.flush()


def open_ones(db: Database) -> set[str]:
    return set(db.scalars(select(AnswerRow.series).filter_by(number=0)))


def get(db: Database, series: str, number: int) -> AnswerRow | None:
    return db.get(AnswerRow, (series, number))


def keep(db: Database, series: str, number: int, step: str, content: bytes) -> AnswerRow:
    """The first answer to a round stays, and is the only one that may be used."""
    db.lock(series)
    known = select(AnswerRow).where(AnswerRow.series == series, AnswerRow.number.in_((0, number)))
    rows = {row.number: row for row in db.scalars(known)}
    if 0 not in rows:
        raise LeaseLostError
    if number not in rows:
        rows[number] = AnswerRow(
            series=series, number=number, dataset_id=rows[0].dataset_id, step=step, content=content
        )
        db.add(rows[number])
    return rows[number]


def close(db: Database, series: str) -> None:
    db.lock(series)
    db.execute(delete(AnswerRow).where(AnswerRow.series == series))
