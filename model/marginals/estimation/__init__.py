"""Estimate the counts beneath noisy tables. This reads no row, and costs no privacy."""
