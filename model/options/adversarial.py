"""Settings of the adversarial engine."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.errors import InputError, TooLargeError
from tggan.model.options.fields import Options, option
from tggan.model.options.measures import ContinuousMeasure

Preset = Literal["steady", "published"]
StartEdge = Literal["uniform", "linear", "exponential"]
NextEdge = Literal["time", "adjacent"]
Ending = Literal["volume", "flag"]
Noise = Literal["uniform", "gaussian"]
TimeDecoder = Literal["bins", "gaussian", "gamma", "beta", "deep"]
TimeConstraint = Literal["clip", "relu", "minimax"]
StopMeasure = Literal[ContinuousMeasure, "node_degree", "all"]
MOST_NODES = 5000
LONGEST_WALK, MOST_LAYERS, WIDEST_LAYER = 32, 3, 512


@dataclass(frozen=True)
class AdversarialOptions(Options):
    """The settings of TG-GAN (Zhang et al. 2021). One that is left out comes from the preset."""

    preset: Preset = option(
        "steady", "steady adds stabilisers and trains unattended; published is the paper's setting."
    )

    walk_length: int | None = option(
        None, "The most edges in a truncated walk.", ge=1, le=LONGEST_WALK
    )
    overlap: int | None = option(
        None,
        "How many edges each pass of assembly reads again; below walk_length.",
        ge=0,
        lt=LONGEST_WALK,
    )
    start_edge: StartEdge | None = option(
        None, "How a real walk's first edge is drawn; linear and exponential favour early ones."
    )
    next_edge: NextEdge | None = option(
        None,
        "time follows the sample's order; adjacent leaves from where the last edge arrived, and "
        "implies ending=flag.",
    )
    time_decay: float | None = option(
        None, "How strongly an adjacent walk favours sooner edges, per window.", ge=0, le=10
    )
    jump: float | None = option(
        None, "The chance that an adjacent walk jumps to any later edge.", ge=0, le=1
    )
    ending: Ending | None = option(
        None, "volume tells the generator each sample's size; flag lets its end flag decide."
    )

    noise: Noise | None = option(None, "The distribution of the generator's noise.")
    generator_layers: list[int] | None = option(
        None, "The widths of the generator's LSTM layers.", max_length=MOST_LAYERS
    )
    critic_layers: list[int] | None = option(
        None, "The widths of the critic's LSTM layers.", max_length=MOST_LAYERS
    )
    generator_embedding: int | None = option(
        None, "The size of a node's embedding in the generator.", ge=1, le=2048
    )
    critic_embedding: int | None = option(
        None, "The size of a node's embedding in the critic.", ge=1, le=2048
    )
    flag_projection: int | None = option(
        None, "The width of the layer that decodes flags; 0 for none.", ge=0, le=WIDEST_LAYER
    )
    time_projection: int | None = option(
        None, "The width of the layer that decodes times; 0 for none.", ge=0, le=WIDEST_LAYER
    )
    node_projection: int | None = option(
        None, "The width of the layer that decodes nodes; 0 for none.", ge=0, le=WIDEST_LAYER
    )
    time_decoder: TimeDecoder | None = option(
        None, "How a time is drawn; deep is the deep temporal random sampler."
    )
    time_constraint: TimeConstraint | None = option(
        None,
        "How a time is kept within the budget. The bins decoder needs none. Given alone, it "
        "implies time_decoder=deep.",
    )
    temperature: float | None = option(None, "The Gumbel temperature at first.", ge=0.1, le=100)
    cooling: float | None = option(
        None, "The temperature's rate of decay for each step, down to 0.5.", ge=0, le=1
    )

    batch_size: int | None = option(None, "Walks in each step.", ge=2, le=4096)
    generator_learning_rate: float | None = option(
        None, "Adam's step size for the generator, once the critic joins.", gt=0, le=1
    )
    critic_learning_rate: float | None = option(
        None, "Adam's step size for the critic.", gt=0, le=1
    )
    generator_l2: float | None = option(None, "The generator's L2 penalty.", ge=0, le=1)
    critic_l2: float | None = option(None, "The critic's L2 penalty.", ge=0, le=1)
    gradient_penalty: float | None = option(
        None, "The weight of the critic's gradient penalty.", ge=0, le=1000
    )
    critic_steps: int | None = option(None, "Critic steps for each generator step.", ge=1, le=10)
    warm_steps: int | None = option(
        None, "The most likelihood steps before the critic joins; 0 for none.", ge=0, le=10**7
    )
    critic_share: float | None = option(
        None, "The critic's share of the generator's gradient; the rest is likelihood.", gt=0, le=1
    )
    averaging: float | None = option(
        None, "How slowly the kept weights follow the trained ones; 0 for no average.", ge=0, lt=1
    )

    stop_measure: StopMeasure | None = option(
        None,
        "The measure whose MMD stops training; node_degree is each node's edges, and all is the "
        "mean of them all.",
    )
    check_every: int | None = option(None, "Steps between two checks of the MMD.", ge=1, le=10**6)
    patience: int | None = option(
        None, "Stop after this many checks without a lower MMD.", ge=1, le=10**4
    )
    max_steps: int | None = option(
        None, "The most generator steps to take; at most half are warm steps.", ge=1, le=10**8
    )

    def __post_init__(self) -> None:
        for name in ("generator_layers", "critic_layers"):
            widths = getattr(self, name)
            if widths is not None and not (widths and all(0 < w <= WIDEST_LAYER for w in widths)):
                raise InputError(
                    f"{name} is {widths}. Give widths from 1 to {WIDEST_LAYER}, such as [100, 20].",
                    name,
                )
        if self.next_edge == "adjacent" and self.ending == "volume":
            raise InputError(
                "Adjacent walks skip edges, so they cannot count out a sample's volume. "
                "Use ending=flag or next_edge=time.",
                "ending",
            )
        if self.walk_length and self.overlap and self.overlap >= self.walk_length:
            raise InputError(
                f"An overlap of {self.overlap} leaves no room for a new edge in a walk of "
                f"{self.walk_length}. Lower overlap or raise walk_length.",
                "overlap",
            )
        if self.time_decoder == "bins" and self.time_constraint:
            raise InputError(
                "The bins decoder is cut to the budget already. Leave time_constraint out, or "
                "choose another time_decoder.",
                "time_constraint",
            )


def check_nodes(nodes: int) -> None:
    if nodes > MOST_NODES:
        raise TooLargeError(
            f"The adversarial engine scores every node at every step, and takes at most "
            f"{MOST_NODES:,} nodes; this dataset has {nodes:,}. Use the likelihood engine.",
            "engine",
        )
