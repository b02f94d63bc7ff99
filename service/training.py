"""Starting a training, for both of the calls that can."""

from tggan.service.http.idempotency import Creation
from tggan.service.references import find_dataset
from tggan.service.schemas.models import NewModelOut
from tggan.store.backend.database import Database
from tggan.store.records import measurements, models
from tggan.store.records.events import record
from tggan.store.records.models import Recipe
from tggan.store.tables import KeyRow


def start(
    db: Database, owner: KeyRow, create: Creation, dataset_id: str, recipe: Recipe
) -> NewModelOut:
    create.admit_job(db)
    quote = measurements.quote(db, find_dataset(db, dataset_id), recipe.privacy)
    model = models.add_version(db, dataset_id, recipe, owner.name, owner.id)
    answer = NewModelOut.show(model, privacy=quote, released_to=[])
    facts = answer.model_dump(include={"name", "version", "dataset_id", "learns_from", "epsilon"})
    record(db, owner.name, "model.training_requested", model.id, **facts)
    return answer
