"""Errors for bad input, which the caller can fix."""


class InputError(ValueError):
    """A fault in a file or a request. The message gives the place, the cause and the fix.

    `field` is the option that settles it, where there is one.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class TooLargeError(InputError):
    """Input past a stated limit."""
