"""Start a training, for POST /v1/models and for an upload with train=true."""

from tggan.service.http.idempotency import IdempotentCall
from tggan.service.lookups import find_dataset
from tggan.service.schemas.models import NewModelOut
from tggan.store.backend.database import Database
from tggan.store.records import models
from tggan.store.records.models import TrainingSpec
from tggan.store.tables import KeyRow


def start(
    db: Database, owner: KeyRow, create: IdempotentCall, dataset_id: str, spec: TrainingSpec
) -> NewModelOut:
    create.admit_job(db)
    quote = models.quote_training(db, find_dataset(db, dataset_id), spec)
    model = models.add_version(db, dataset_id, spec, owner.name, owner.id)
    return NewModelOut.show(model, privacy=quote, released_to=[])
