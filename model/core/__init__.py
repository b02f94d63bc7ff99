"""The data types that every stage shares: dataset, layout, timeline, schema and samples."""
