"""The fourteen measures of Zhang et al. 2021 (section 5.1.3), and the MMD that compares them.

A measure turns `Samples` into one row for each sample.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tggan.model.measures.continuous import Contacts
from tggan.model.measures.mmd import mmd

if TYPE_CHECKING:
    from tggan.model.measures.snapshots import Snapshots

__all__ = ["Contacts", "Snapshots", "mmd"]


def __getattr__(name: str) -> object:
    """`Snapshots` loads on first use, since it needs scipy and the engines must run without."""
    if name != "Snapshots":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.snapshots").Snapshots
