"""From a request to rows: planning chunks, and turning drawn samples into a table."""
