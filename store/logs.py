"""Structured logs: one JSON object a line, or plain columns on a terminal."""

import logging
import sys
import traceback

import structlog
from structlog.stdlib import BoundLogger, ProcessorFormatter
from structlog.typing import EventDict, Processor


def get_logger(name: str) -> BoundLogger:
    """It is silent until logging is configured, as a library's should be."""
    logger = logging.getLogger(name)
    logger.addHandler(logging.NullHandler())
    return BoundLogger(logger, [*_fields(), ProcessorFormatter.wrap_for_formatter], {})


def configure_logging() -> None:
    """Send our records and the libraries' to stderr, with any bound request or job id."""
    renderer: Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer()
    structlog.configure(
        processors=[*_fields(), ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(ProcessorFormatter(renderer, foreign_pre_chain=_fields()))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("tggan").setLevel(logging.INFO)


def _fields() -> list[Processor]:
    return [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        _exception_without_values,
    ]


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
