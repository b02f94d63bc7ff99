"""Decide each column's role: node, time, person, sample, attribute or ignored."""
