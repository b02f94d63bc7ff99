"""One long graph as ties that form, recur and fade, so that its windows hold together.

A tie is a pair of nodes with all its edges, and a slot is a window, or a part of one where there
are few. For each real tie the model keeps its nodes, its first and last slot, its counts and its
pace, but no edge's time. A draw has three steps:

1. `rewiring` says who is tied. A tie that recurs through much of the period mostly keeps its pair,
   and the others swap targets. Degrees and the sizes of ties stay as they were.
2. `activity` shifts each tie's life a little, and draws its active slots within it. They gather
   where its nodes are active, and thin out with age.
3. `timing` draws the edges within each slot, as bursts.

`calibration` fits the strengths of these effects. If over 5% of a draw's edges then match a real
one in pair and time, more ties are swapped and lives are shifted further.

A worker rebuilds steps 1 and 2 from the seed and keeps them, which takes memory in proportion to
the training graph and delays its first rows. Step 3 follows from hashes, so output streams in flat
memory. Where no pair may repeat, a tie that finds no unused pair is left out.
"""

from tggan.model.engines.ties.engine import TiesEngine

__all__ = ["TiesEngine"]
