"""Person-level differential privacy: noisy tables, their cost, and the terms of release.

Private rows are read only under `measurement`, and leave it only through `measurement.curator`.
Everything else works on public settings and noisy tables.
"""
