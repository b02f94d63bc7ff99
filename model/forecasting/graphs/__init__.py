"""Evolving graphs as sequences of sparse snapshots, and operations on them."""
