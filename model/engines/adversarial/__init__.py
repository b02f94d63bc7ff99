"""TG-GAN (Zhang et al. 2021): an LSTM generator of truncated walks, against an LSTM critic.

Under both presets, it departs from the paper in these ways:

- The end flag follows every edge, so a sample can be shorter than a walk.
- The critic reads a whole edge in one LSTM step. The generator takes three.
- Both networks are told the sample's kind of day and its constant attributes.
- Times lie on the data's own grid. An edge that spends the whole budget is dropped and ends its
  sample, so nothing piles up at the window's end. A first edge is kept, at a uniform time.
- Clipping passes on those gradients that lead back into range.
- Minimax scales a batch into (0, 1], then clips each value to its walk's budget. Generation uses
  the running extremes, so a walk never depends on its batch.
- A temporal jump lands on a later edge of the sample, not on a node.
- Where the data has no loop, the generator cannot draw one.

`steady` also differs in four ways that have no option. It draws real walks from samples in
proportion to their edges. It can favour a walk's last six endpoints, for chains and returns. It
sees gaps and the time of day, not only the budget. And gradients pass its Gumbel draws through
softmax, not tanh. In a warm start, the paper's decoders have no density, so they use the ranked
probability score.

Where the authors' code differs from their paper, this follows the paper. The start flag is
generated, not a fixed coin; the gradient penalty takes one point and one norm for each walk; the
deep sampler draws its rows for each walk; and all the samplers of start and next edges exist.
"""

from tggan.model.engines.adversarial.engine import AdversarialEngine

__all__ = ["AdversarialEngine"]
