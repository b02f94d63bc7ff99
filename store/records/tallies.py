"""The file from which a model's counts are read. It is made on first use."""

from functools import lru_cache

from sqlalchemy import select

from tggan.model.counts.tally import Tally
from tggan.store.backend.database import Database, Store
from tggan.store.queue import jobs, workers
from tggan.store.tables import UNFINISHED, JobRow


def file(folder: str) -> str:
    """`folder` is a model's."""
    return f"{folder}/counts.parquet"


@lru_cache(maxsize=4)
def load(store: Store, folder: str) -> Tally:
    """FileNotFoundError until it is made."""
    return Tally.from_bytes(store.files.get(file(folder)))


def request(db: Database, model_id: str) -> JobRow:
    """The job that makes it, of which there is one at a time."""
    workers.require(db, "generate")
    db.lock(f"counts {model_id}")
    mine = select(JobRow).where(JobRow.subject_id == model_id, JobRow.kind == "count")
    under_way = db.scalar(mine.where(JobRow.status.in_(UNFINISHED)))
    return under_way or jobs.add(db, "count", model_id)
