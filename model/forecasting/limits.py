"""Size limits of a forecaster. The API checks those it can before it queues the job."""

from tggan.model.errors import InputError, TooLargeError
from tggan.model.options.forecasting import ForecastOptions

FEWEST_SNAPSHOTS, MOST_SNAPSHOTS = 3, 10_000
MOST_NODES = 250_000
MOST_PUBLISHED_NODES = 100_000  # their decoders score every pair
MOST_NODE_ROWS = 1_000_000  # of 500 weights each, which is 2 GB
MOST_EMBEDDING_VALUES = 2**24  # in one snapshot, since they are sent as one table
MOST_STORED_VALUES = 2**30  # of a published variant's embeddings, in all snapshots
MOST_CUMULATIVE_LINKS = 50_000_000
TOP_OVERALL, TOP_OF_NODE = 10_000, 100  # links that are kept
MOST_EDGES = 10_000_000  # of the events variant, where an undirected one counts twice
FEWEST_TIMES = 3  # one to start from, one to learn from and one to test on
MOST_TRIPLES, MOST_TRIPLE_CELLS = 30_000_000, 100_000_000  # in one file to be scored
SNAPSHOT_OPTIONS = ("lookback", "dimensions", "window", "cumulative", "test_snapshots")


def check_options(options: ForecastOptions) -> None:
    for name in SNAPSHOT_OPTIONS * (options.variant == "events"):
        if getattr(options, name) != getattr(ForecastOptions(), name):
            raise InputError(
                f"The events variant has no snapshots, so {name} has no effect. Leave it out.", name
            )


def check_edges(edges: int, directed: bool) -> None:
    most = MOST_EDGES if directed else MOST_EDGES // 2
    if edges > most:
        raise TooLargeError(
            f"That makes {edges:,} edges, and the events variant takes {most:,}. Train one on a "
            "shorter period."
        )


def check_times(count: int) -> None:
    if count < FEWEST_TIMES:
        raise InputError(
            f"The events variant needs edges at {FEWEST_TIMES} different times, and this data has "
            f"{count}. Upload a longer period, or finer times."
        )


def check_triples(rows: int, columns: int) -> None:
    most = min(MOST_TRIPLES, MOST_TRIPLE_CELLS // columns)
    if rows > most:
        raise TooLargeError(
            f"The file has {rows:,} rows, and one call scores {most:,} of that width. Split it."
        )


def check_top(top: int, node: str | None) -> None:
    if node is not None and top > TOP_OF_NODE:
        raise InputError(f"For one node, top can be at most {TOP_OF_NODE}.", "top")


def check_nodes(nodes: int, options: ForecastOptions) -> None:
    if options.variant == "events":
        return
    rows = {"hybrid": 0, "ae": options.lookback + 1, "rnn": 5, "aernn": 2}[options.variant]
    if nodes > MOST_NODES:
        raise TooLargeError(f"There are {nodes:,} nodes, and a forecaster takes {MOST_NODES:,}.")
    if rows and nodes > MOST_PUBLISHED_NODES:
        raise TooLargeError(
            f"There are {nodes:,} nodes, and {options.variant} takes {MOST_PUBLISHED_NODES:,}. "
            "Use the hybrid variant.",
            "variant",
        )
    if nodes * rows > MOST_NODE_ROWS:
        raise TooLargeError(
            f"With {nodes:,} nodes, ae can look back {MOST_NODE_ROWS // nodes - 1} snapshots. "
            "Lower lookback, or use aernn.",
            "lookback",
        )
    if nodes * options.dimensions > MOST_EMBEDDING_VALUES:
        raise TooLargeError(
            f"With {nodes:,} nodes, embeddings can have {MOST_EMBEDDING_VALUES // nodes} "
            "dimensions. Ask for no more.",
            "dimensions",
        )


def check_snapshots(count: int) -> None:
    if count < FEWEST_SNAPSHOTS:
        raise InputError(
            f"A forecaster needs {FEWEST_SNAPSHOTS} windows with an edge between two different "
            f"nodes, and this data has {count}. Give a shorter window.",
            "window",
        )
    if count > MOST_SNAPSHOTS:
        raise TooLargeError(
            f"This data has {count:,} snapshots, and a forecaster takes {MOST_SNAPSHOTS:,}. "
            "Give a longer window.",
            "window",
        )


def check_stored(embeddings: int, options: ForecastOptions) -> None:
    if embeddings * options.dimensions > MOST_STORED_VALUES:
        raise TooLargeError(
            f"{options.variant} would keep {embeddings:,} embeddings of {options.dimensions} "
            f"values, and the limit is {MOST_STORED_VALUES:,} values. Lower dimensions, give a "
            "longer window, or use the hybrid variant.",
            "dimensions",
        )
