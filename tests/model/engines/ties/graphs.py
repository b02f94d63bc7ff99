"""Made-up graphs whose nodes come and go, and whose ties recur in conversations."""

import numpy as np
import polars as pl

from tests.model.making import at

DAYS = 56


def chats(nodes=150, ties=700, seed=0):
    """Neighbours on a ring meet, which closes triangles. Each tie talks on a few nearby days."""
    rng, rows = np.random.default_rng(seed), []
    joins = rng.uniform(-10, DAYS - 15, nodes).clip(0)
    leaves = (joins + rng.uniform(15, 45, nodes)).clip(max=DAYS)
    for one in rng.integers(nodes, size=ties):
        other = (one + rng.integers(1, 7 if rng.random() < 0.7 else nodes)) % nodes
        day, last = max(joins[one], joins[other]), min(leaves[one], leaves[other])
        day, mutual = np.ceil(rng.uniform(day, max(day, last))), rng.random() < 0.6
        while day < last:
            hour = rng.uniform(9, 20)
            for step in range(rng.geometric(0.5)):
                ends = (other, one) if mutual and step % 2 else (one, other)
                rows.append((*(f"n{end}" for end in ends), at(day, hour)))
                hour += rng.exponential(0.05)
            day += rng.geometric(0.5) if rng.random() < 0.6 else DAYS
    return pl.DataFrame(rows, schema=["source", "target", "time"], orient="row").sort("time")


def ratings(nodes=120, edges=900):
    """No pair occurs twice."""
    rng = np.random.default_rng(0)
    source, step = np.divmod(rng.choice(nodes * (nodes - 1), edges, replace=False), nodes - 1)
    times = [at(0, hour) for hour in np.sort(rng.uniform(0, 24 * DAYS, edges))]
    return pl.DataFrame({"source": source, "target": (source + step + 1) % nodes, "time": times})


def flows(stops=12, edges=6000):
    """Steady traffic: every edge is drawn alone, from the same matrix."""
    rng = np.random.default_rng(0)
    source, target = rng.zipf(1.6, (2, edges)) % stops
    times = [at(0, hour) for hour in np.sort(rng.uniform(0, 24 * DAYS, edges))]
    return pl.DataFrame({"source": source, "target": target, "time": times})
