"""The dyngraph2vec paper's picture: embeddings as ten nodes leave one community for another.

    python -m benchmarks.community_shift docs/migration.svg

Each row is a variant, drawn on the first two principal components of its embeddings.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.forecasting import PLAIN, evolution_of
from tggan.model.core.arrays import Floats
from tggan.model.forecasting.results import Results
from tggan.model.forecasting.saving import forecaster_files
from tggan.model.forecasting.training import begin
from tggan.model.options.forecasting import Variant
from tggan.model.simulation.blocks import Blocks, simulate_blocks
from tggan.model.synthesizer import use_one_thread

MOVES = 7  # the first snapshot in which the marked nodes are in their new community
MOMENTS = {MOVES - 2: "at home", MOVES - 1: "a step before moving", MOVES: "moved"}
PANEL, MARGIN = 260, 30
COLOURS = "#0072b2", "#e69f00"


def positions(blocks: Blocks, variant: Variant) -> Floats:
    """(moments, nodes, 2), from 0 to 1."""
    options = replace(PLAIN, variant=variant)
    files = dict(forecaster_files(evolution_of(blocks.edges, options), options, begin(options)))
    tables = map(Results(files.__getitem__).embeddings, MOMENTS)
    stacked = np.concatenate(
        [table.cast({"node": int}).sort("node").drop("node").to_numpy() for table in tables]
    )
    flat = PCA(2, random_state=0).fit_transform(stacked)
    scaled: Floats = (flat - flat.min(0)) / np.ptp(flat, axis=0)
    return scaled.reshape(len(MOMENTS), -1, 2)


def dots(points: Floats, colour: str, width: int) -> str:
    path = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in MARGIN + points * (PANEL - 2 * MARGIN))
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width}" stroke-linecap="round"/>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    use_one_thread()
    blocks, panels = simulate_blocks(), []
    marked = blocks.community[MOVES] != blocks.community[MOVES - 1]
    variants: tuple[Variant, ...] = ("hybrid", "aernn")
    for row, variant in enumerate(variants):
        places = positions(blocks, variant)
        for column, (snapshot, moment) in enumerate(MOMENTS.items()):
            points, community = places[column], blocks.community[snapshot]
            panels += [
                f'<g transform="translate({column * PANEL} {row * PANEL})">',
                f'<text x="{PANEL // 2}" y="18" text-anchor="middle">{variant}: {moment}</text>',
                *(
                    dots(points[community == side], colour, 3)
                    for side, colour in enumerate(COLOURS)
                ),
                dots(points[marked], "#000", 7),
                "</g>",
            ]
    size = f'width="{len(MOMENTS) * PANEL}" height="{len(variants) * PANEL}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    out.write_text("\n".join([opening, f'<rect {size} fill="#fff"/>', *panels, "</svg>\n"]))


if __name__ == "__main__":
    main()
