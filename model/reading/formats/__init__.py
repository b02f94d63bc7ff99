"""File formats: from the bytes of CSV, JSON, Parquet or xlsx to a table of text."""
