"""The end of a private training: what consumers are told of the model's errors."""

from dataclasses import asdict

from tggan.model.core.progress import Watcher
from tggan.model.evaluation.expected import assessed
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.tables import Tables
from tggan.model.synthesizer import Synthesizer
from tggan.store.errors import LeaseLostError
from tggan.store.logs import get_logger
from tggan.store.tables import Json

log = get_logger(__name__)


def with_errors(model: Synthesizer, tables: Tables, watcher: Watcher) -> tuple[Synthesizer, Json]:
    """The model and its guarantee. The budget is spent, so a failure here must not lose them."""
    try:
        model, guarantee = assessed(model, tables, watcher)
    except LeaseLostError:
        raise
    except Exception:
        log.exception("a model's errors could not be sized")
        guarantee = guarantee_of(tables)
    return model, asdict(guarantee)
