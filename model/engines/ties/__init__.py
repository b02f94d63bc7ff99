"""One long graph as ties that form, recur and fade, so that its windows hold together."""

from tggan.model.engines.ties.engine import TiesEngine

__all__ = ["TiesEngine"]
