"""Convert dataclasses to and from JSON columns."""

import json
from typing import TypeVar

from tggan.model.core.stored import from_json, to_json
from tggan.store.tables import Json

Value = TypeVar("Value")


def dump(value: object) -> Json:
    return dict(json.loads(to_json(value)))


def load(kind: type[Value], document: Json) -> Value:
    return from_json(kind, json.dumps(document).encode())
