"""The database, the file storage and the broker."""
