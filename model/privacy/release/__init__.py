"""Which models may be released, and the statement that comes with one."""
