"""A walk generator trained by maximum likelihood.

A walk's length is drawn first, from the volumes, and so is how often a long walk repeats itself.
Each step then sees the last 3 to 16 edges one by one, and up to 256 as counts. It draws:

1. The time, from a mixture of ranges: gaps from now, and stretches of the clock. Each is cut to
   what is left of the window, and weighed by the room that it leaves for the edges to come. A
   window of several days draws the day first.
2. The source, from a mixture: an end of a recent edge, a node from the longer past, or a softmax
   that is multiplied by the real flows.
3. The target, in the same way.

After training, the engine draws walks twice, and corrects the flows and the weights of dates by how
far those walks missed the real ones. Draws are stratified across a chunk: each sample keeps its
distribution, and totals vary less from seed to seed than independent draws would make them.
"""

from tggan.model.engines.likelihood.engine import LikelihoodEngine

__all__ = ["LikelihoodEngine"]
