"""The workers, which run jobs from the store's queue."""
