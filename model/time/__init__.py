"""Periods, windows, time zones, and the formatting of times for output."""

from tggan.model.time.period import parse_bound
from tggan.model.time.restyling import restyle

__all__ = ["parse_bound", "restyle"]
