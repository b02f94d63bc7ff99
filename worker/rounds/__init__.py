"""The rounds of a measurement, on several workers.

A training's worker leads: it adds up the shards' sums, makes each answer, and keeps it before
anything uses it. Helpers run the same program from those answers, and sum the shards that they are
given. A later attempt runs it from them too, so it draws no noise twice.
"""
