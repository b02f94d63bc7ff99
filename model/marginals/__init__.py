"""The `marginals` engine: trips and people, drawn from a model that is fitted to count tables.

`survey` asks a counter for the tables, which are noisy for a private model and exact otherwise.
`estimation` denoises them, `fitting` calibrates the model to them, and `sampling` draws from it.
"""
