"""The HTTP interface. It meets the workers only in the store, and never loads torch."""
