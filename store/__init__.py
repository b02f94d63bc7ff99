"""The stored state: the database, the files and the job queue."""
