"""Independent resampling: real edges, with nothing kept of what follows what."""

import numpy as np

from tggan.model.core.samples import Samples


def resample_edges(real: Samples, count: int, rng: np.random.Generator) -> Samples:
    """`count` samples of real sizes, each filled with edges drawn from all the real ones."""
    model = rng.integers(len(real.lengths), size=count)
    lengths = real.lengths[model]
    edges = rng.integers(len(real.tick), size=lengths.sum())
    edges = edges[np.lexsort((real.tick[edges], np.repeat(np.arange(count), lengths)))]
    columns = (column[edges] for column in (real.source, real.target, real.tick))
    return Samples(real.window[model], real.context[model], lengths, *columns)
