"""Parse columns of times, and choose the format and time zone of the output."""
