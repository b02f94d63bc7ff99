"""Structured logs: one JSON object a line, or plain columns on a terminal."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict, Processor


def configure_logging() -> None:
    """Send structlog's and the libraries' records to stderr, with any bound request or job id."""
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        _exception_without_values,
    ]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*shared, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(processor=renderer, foreign_pre_chain=shared))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("tggan").setLevel(logging.INFO)


def _exception_without_values(_logger: object, _method: str, record: EventDict) -> EventDict:
    """An exception's message can quote a row, so only its type and its place are logged."""
    given = record.pop("exc_info", None)
    error = sys.exception() if given is True else given[1] if isinstance(given, tuple) else given
    chain: list[str] = []
    while isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        places = (f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
        chain += [type(error).__qualname__, *places]
        error = error.__cause__
    return {**record, "exception": "\n".join(chain)} if chain else record
