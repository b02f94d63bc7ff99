"""Render a report as one HTML page, with no scripts or external resources."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tggan.model.evaluation.page import charts
from tggan.model.evaluation.report import Report

MISSING = "—"


def _percent(share: float | None, decimals: int = 0) -> str:
    return MISSING if share is None else f"{share:.{decimals}%}"


def _fixed(value: float | None, decimals: int = 0) -> str:
    return MISSING if value is None else f"{value:z,.{decimals}f}"


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(percent=_percent, fixed=_fixed)
_TEMPLATES.globals.update(charts=charts)


def render(report: Report) -> str:
    return _TEMPLATES.get_template("report.html").render(report=report, words=report.words)
