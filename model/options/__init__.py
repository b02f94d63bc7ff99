"""Options as plain dataclasses, from which the API's schema and the command's flags derive."""
