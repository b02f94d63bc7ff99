"""The names of the graph measures, which options list without importing numpy."""

from typing import Literal

ContinuousMeasure = Literal[
    "average_degree",
    "mean_degree",
    "group_size",
    "average_group_size",
    "mean_coordination_number",
    "mean_group_number",
    "mean_group_duration",
]
SnapshotMeasure = Literal[
    "betweenness",
    "broadcast",
    "receive",
    "closeness",
    "burstiness",
    "node_temporal_correlation",
    "temporal_correlation",
]
