"""The report's time on real files, and what its audit makes of a model and of three replays.

    python -m benchmarks.report DATA [--files mibici_2016.csv.gz] [--max-seconds 10] [--pages DIR]

DATA holds the files under raw/. Each model learns from the real rows, briefly. The time covers
generating the sample, every figure and the page.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl

from tggan.model.dataset import Dataset
from tggan.model.evaluation.audit import audit
from tggan.model.evaluation.comparison import compare
from tggan.model.evaluation.evaluate import draw_rows, evaluate_model
from tggan.model.evaluation.page import render
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read, read_nodes
from tggan.model.synthesizer import Synthesizer, use_one_thread
from tggan.model.windows import cut

FILES = {
    "mibici_2016.csv.gz": ReadOptions(),
    "bayarea_2014.csv.gz": ReadOptions(),
    "auth_user_0.txt": ReadOptions(),
    "metro_user_4.txt": ReadOptions(),
    "CollegeMsg.txt.gz": ReadOptions(),
    "out.opsahl-ucsocial": ReadOptions(),
    "hospital_contacts.dat.gz": ReadOptions(),
    "hepth_monthly.csv.gz": ReadOptions(),
    "as733_last50.csv.gz": ReadOptions(),
}
NODE_TABLES = {"bayarea_2014.csv.gz": "bayarea_stations.csv"}


def replays(dataset: Dataset, synthetic: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """All real rows, the same seven ticks later, and real samples as a twentieth of the output."""
    pieces = cut(dataset)
    shifted = dataset.rows.with_columns(pl.col("^(end_)?time$") + 7 * pieces.timeline.step)
    order = np.random.default_rng(0).permutation(len(pieces.lengths))
    few = order[: 1 + np.searchsorted(pieces.lengths[order].cumsum(), len(synthetic) / 19)]
    chosen = np.repeat(np.isin(np.arange(len(order)), few), pieces.lengths)
    ids = [key for key in ("person", "sample") if key in dataset.rows.columns]
    replayed = dataset.rows[pieces.rows[chosen]].with_columns(-1 - pl.col(ids).cast(pl.Int64))
    if not ids:  # in one long graph, the replayed windows take the place of synthetic ones
        window = pieces.timeline.position(synthetic["time"].to_numpy()) // pieces.timeline.stride
        synthetic = synthetic.filter(~np.isin(window, pieces.window[few]))
    parts = (rows.cast({pl.Enum: pl.String}) for rows in (replayed, synthetic))
    twentieth = pl.concat(parts, how="diagonal_relaxed")
    return {"Replay": dataset.rows, "Shifted": shifted, "A twentieth": twentieth}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", nargs="+", choices=FILES, default=FILES)
    parser.add_argument("--max-seconds", type=float, default=10, help="of each training")
    parser.add_argument("--pages", type=Path, help="a folder to keep each page in")
    args = parser.parse_args()
    use_one_thread()
    print("| File | Edges | Seconds | CPU s | Model | Replay | Shifted | A twentieth |")
    for name in args.files:
        dataset, _ = read(args.data / "raw" / name, FILES[name])
        if name in NODE_TABLES:
            dataset = read_nodes(args.data / "raw" / NODE_TABLES[name], dataset, True)
        training = TrainingOptions(max_seconds=args.max_seconds, seed=0)
        model = Synthesizer.train(*prepare(dataset), training)
        began, cpu = time.perf_counter(), time.process_time()
        report = evaluate_model(dataset, model, private=False, title=name)
        page = render(report)
        spent = [f"{time.perf_counter() - began:.1f}", f"{time.process_time() - cpu:.1f}"]
        if args.pages:
            (args.pages / f"{name}.html").write_text(page, encoding="utf-8")
        replayed = replays(dataset, draw_rows(model)[0]).values()
        outcomes = [audit(compare(dataset, rows)).outcome for rows in replayed]
        row = [name, f"{len(dataset.rows):,}", *spent, report.audit.outcome, *outcomes]
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
