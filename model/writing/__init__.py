"""Write synthetic rows as files. Workers encode chunks, and a `Joiner` makes one file of them."""

from tggan.model.writing.encoders import encode, encode_table
from tggan.model.writing.formats import MEDIA_TYPES, SUFFIXES, Format
from tggan.model.writing.joiner import Joiner

__all__ = ["MEDIA_TYPES", "SUFFIXES", "Format", "Joiner", "encode", "encode_table"]
