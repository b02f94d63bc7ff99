"""Size a model's errors, for its counts, its plausible versions and its statement.

For a private model this reads only the model and its noisy tables, so it costs no budget.

1. `spreads` gives each parameter a posterior spread, from its table's noise and its prior.
2. Two plausible versions stand for the truth. `replaying` measures each as the real rows were, with
   the same contribution bounds and as much noise, and counts are estimated from that measurement.
3. For each table by one or two axes, `levels` fits the variance of those errors as a quadratic in
   the count. Finer tables combine these.
4. Added to that are the error of the total, the trips of dropped nodes, and a prior for the
   relations that no table shows.

The statement's errors come from versions too, and from `misfit`, which holds a draw against the
noisy tables.

For a model without privacy, step 3 uses the real rows.
"""
