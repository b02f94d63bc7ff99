"""A failure that can be stored, shown, and raised again in another process."""

from dataclasses import dataclass
from typing import Literal, Self

from tggan.model.errors import InputError
from tggan.store.errors import DiskFullError, GenerationError, StoreError

OUT_OF_MEMORY = "The worker ran out of memory. Give it more, or use less data or a smaller network."
MISSING_FILE = "A file is missing from the storage. Check TGGAN_STORAGE_URL, or restore a backup."
GENERIC_MESSAGE = "A worker could not make these edges. The service's log has the details."
LONGEST_MESSAGE = 2000
# torch has a class for its own allocator on a GPU, and only messages for the CPU's and for CUDA's.
NO_MEMORY_TEXTS = ("can't allocate memory", "error: out of memory", "_STATUS_ALLOC_FAILED")


@dataclass(frozen=True)
class Failure:
    message: str
    cause: Literal["request", "disk", "service"] = "service"
    field: str | None = None

    @classmethod
    def of(cls, error: Exception, for_owner: bool) -> Self:
        """Only an owner is shown the text of an unexpected error, which could quote a row."""
        text = str(error).replace("\0", " ")[:LONGEST_MESSAGE]
        if isinstance(error, InputError):
            return cls(text, "request", error.field)
        if isinstance(error, StoreError):
            return cls(text, "disk" if isinstance(error, DiskFullError) else "service")
        if isinstance(error, FileNotFoundError):
            return cls(MISSING_FILE)
        if "MemoryError" in type(error).__name__ or any(each in text for each in NO_MEMORY_TEXTS):
            return cls(OUT_OF_MEMORY)
        unexpected = f"The job failed unexpectedly, with {type(error).__name__}: {text}"
        return cls(unexpected if for_owner else GENERIC_MESSAGE)

    def error(self) -> Exception:
        if self.cause == "request":
            return InputError(self.message, self.field)
        return (DiskFullError if self.cause == "disk" else GenerationError)(self.message)
