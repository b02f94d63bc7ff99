"""Hyperparameters: the two presets, adapted to the data and overridden by a request's options."""

from dataclasses import asdict, dataclass, field, replace
from typing import Literal

import numpy as np

from tggan.model.core.samples import Samples
from tggan.model.errors import TooLargeError
from tggan.model.options import adversarial as choices

Relaxation = Literal["softmax", "tanh"]

MOST_CELLS = 2**25  # in one step's layers; about 2 GB with their gradients
TIME_CELLS = 200  # for each edge, in a time decoder's bins or matrix
STEP_CELLS, SMALLEST_BATCH = 2**20, 16  # what the steady preset aims for
LARGE_DATA = 30_000  # edges


@dataclass(frozen=True)
class AdversarialSettings:
    """`AdversarialOptions` with every value set, and four settings that only a preset changes.

    The defaults are the steady preset.
    """

    walk_length: int = 8
    overlap: int = 3
    by_size: bool = True  # draw real walks from samples in proportion to their edges, not evenly
    start_edge: choices.StartEdge = "uniform"
    next_edge: choices.NextEdge = "time"
    time_decay: float = 1.0
    jump: float = 0.01
    ending: choices.Ending = "volume"

    noise: choices.Noise = "uniform"
    generator_layers: list[int] = field(default_factory=lambda: [64])
    critic_layers: list[int] = field(default_factory=lambda: [40])
    generator_embedding: int = 32
    critic_embedding: int = 16
    flag_projection: int = 0
    time_projection: int = 64
    node_projection: int = 0
    recall: int = 6  # how many of a walk's last endpoints a draw can favour
    time_decoder: choices.TimeDecoder = "bins"
    time_constraint: choices.TimeConstraint = "clip"
    fine_time: bool = True  # the networks see gaps and the time of day, and not only the budget
    relaxation: Relaxation = "softmax"  # what carries gradients past a Gumbel draw
    temperature: float = 1.0
    cooling: float = 1e-3

    batch_size: int = 64
    generator_learning_rate: float = 5e-4
    critic_learning_rate: float = 3e-3
    generator_l2: float = 1e-7
    critic_l2: float = 5e-5
    gradient_penalty: float = 10.0
    critic_steps: int = 3
    warm_steps: int = 4000
    critic_share: float = 0.5
    averaging: float = 0.98

    stop_measure: choices.StopMeasure = "all"
    check_every: int = 50
    patience: int = 5
    max_steps: int = 10_000


def published(nodes: int) -> AdversarialSettings:
    """Appendix A.4. Where it is silent, the authors' setting for their authentication data."""
    return AdversarialSettings(
        walk_length=4,
        overlap=choices.LONGEST_WALK,  # cut to all edges but one, whatever the walk's length
        by_size=False,
        ending="flag",
        generator_layers=[100, 20],
        critic_layers=[80, 20],
        generator_embedding=max(nodes // 2, 1),
        critic_embedding=max(nodes // 2, 1),
        flag_projection=16,
        time_projection=32,
        node_projection=32,
        recall=0,
        time_decoder="deep",
        time_constraint="minimax",
        fine_time=False,
        relaxation="tanh",
        temperature=5.0,
        cooling=5e-5,
        batch_size=32,
        generator_learning_rate=3e-3,
        warm_steps=0,
        critic_share=1.0,
        averaging=0.0,
        stop_measure="average_degree",
        check_every=250,
        patience=20,
        max_steps=100_000,
    )


def steady(nodes: int, samples: Samples) -> AdversarialSettings:
    """Walks are no longer than most samples. Batches grow with the edges and shrink with nodes."""
    length = int(np.clip(np.quantile(samples.lengths, 0.99), 2, AdversarialSettings.walk_length))
    batch = AdversarialSettings.batch_size * (2 if len(samples.tick) > LARGE_DATA else 1)
    affordable = max(STEP_CELLS // (2 * length * nodes), SMALLEST_BATCH)
    return AdversarialSettings(walk_length=length, batch_size=min(batch, affordable))


def choose_settings(
    options: choices.AdversarialOptions, nodes: int, samples: Samples
) -> AdversarialSettings:
    preset = published(nodes) if options.preset == "published" else steady(nodes, samples)
    return _override(preset, options, nodes)


def check_size(options: choices.AdversarialOptions, nodes: int) -> None:
    """Refuse the options unless they suit any samples with at most so many nodes."""
    longest = published(nodes) if options.preset == "published" else AdversarialSettings()
    _override(longest, options, nodes)


def _override(
    preset: AdversarialSettings, options: choices.AdversarialOptions, nodes: int
) -> AdversarialSettings:
    choices.check_nodes(nodes)
    given = {name: value for name, value in asdict(options).items() if value is not None}
    del given["preset"]
    if options.next_edge == "adjacent":
        preset = replace(preset, ending="flag")
    if options.time_constraint:
        preset = replace(preset, time_decoder="deep")
    if options.overlap:
        preset = replace(preset, walk_length=max(preset.walk_length, options.overlap + 1))
    settings = replace(preset, **given)
    largest = _largest_batch(settings, nodes)
    if options.batch_size and options.batch_size > largest:
        raise TooLargeError(
            f"A batch of {settings.batch_size:,} walks of {settings.walk_length} edges over "
            f"{nodes:,} nodes needs too much memory. Lower batch_size to {largest:,}, or use the "
            "likelihood engine.",
            "batch_size",
        )
    return replace(
        settings,
        batch_size=min(settings.batch_size, largest),
        overlap=min(settings.overlap, settings.walk_length - 1),
    )


def _largest_batch(settings: AdversarialSettings, nodes: int) -> int:
    widths = sum(settings.generator_layers) + sum(settings.critic_layers)
    of_nodes = nodes + settings.critic_embedding + settings.node_projection
    of_time = settings.time_projection + settings.flag_projection + TIME_CELLS
    return MOST_CELLS // (settings.walk_length * (2 * of_nodes + of_time + 4 * widths))
