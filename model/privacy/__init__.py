"""Person-level differential privacy: noisy tables, and stand-in samples drawn from them.

Private rows are read only under `measurement`, and leave it only through `measurement.curator`.
Everything else works on public settings and noisy tables.
"""
