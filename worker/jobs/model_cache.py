"""Trained models, kept in memory between requests."""

from functools import lru_cache

from tggan.model.synthesizer import Synthesizer
from tggan.store.backend.database import Store
from tggan.store.records import models


@lru_cache(maxsize=8)
def load(store: Store, folder: str) -> Synthesizer:
    """`folder` is a model's. What it holds never changes."""
    return Synthesizer.from_bytes(store.files.get(f"{folder}/{models.WEIGHTS}"))
