"""Render a report as one HTML page, with no scripts or external resources."""

import re
from html import unescape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tggan.model.evaluation.page import charts
from tggan.model.evaluation.report import Report

MISSING = "—"
_SECTION = re.compile(r'<section id="([\w-]+)">\s*<h2>([^<]+)')


def _percent(share: float | None, decimals: int = 0) -> str:
    return MISSING if share is None else f"{share:.{decimals}%}"


def _fixed(value: float | None, decimals: int = 0) -> str:
    return MISSING if value is None else f"{value:z,.{decimals}f}"


def _contents(sections: str) -> list[tuple[str, str]]:
    """The id and title of each rendered section that starts with a heading."""
    return [(name, unescape(title).strip()) for name, title in _SECTION.findall(sections)]


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(percent=_percent, fixed=_fixed, contents=_contents)
_TEMPLATES.globals.update(charts=charts)


def render(report: Report) -> str:
    return _TEMPLATES.get_template("report.html").render(report=report, words=report.words)
