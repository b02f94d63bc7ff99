"""A release statement as one page to print, with no scripts or external resources."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tggan.model.privacy.release.statement import PopulationTotal, Statement

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
)


@dataclass(frozen=True)
class Release:
    """None of it is a figure of the real rows."""

    model: str
    released_at: datetime
    statement: Statement
    keys: list[str]  # that may use it
    all_keys: bool  # or only the reader's own
    population_now: PopulationTotal | None


def render(release: Release) -> str:
    return _TEMPLATES.get_template("statement.html").render(**vars(release))
