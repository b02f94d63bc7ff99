"""Size a model's errors, for its counts, its plausible versions and its statement.

For a private model this reads only the model and its noisy tables, so it costs no budget.
"""
