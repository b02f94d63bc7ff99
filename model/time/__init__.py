"""Times as people write them: the upload's spelling for synthetic rows, and a request's dates."""

from tggan.model.time.period import parse_bound
from tggan.model.time.restyling import restyle

__all__ = ["parse_bound", "restyle"]
