"""Counts of edges by group, each with an interval for the real count. Nothing here needs torch."""
