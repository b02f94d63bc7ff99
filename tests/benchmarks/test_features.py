import re

from benchmarks.features.__main__ import main
from benchmarks.features.arguments import parse_arguments
from benchmarks.features.figures import Figures, markdown
from benchmarks.harness.measuring import Usage

COST = re.compile(r"[\d.,]+ / [\d.,]+ / [1-9][\d,]*")


def rows_of(text):
    lines = (line for line in text.splitlines() if line.startswith("| "))
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_the_tiniest_run_gives_a_cost_for_each_feature(capsys):
    features = "upload measurement likelihood adversarial report forecaster formats output private"
    main(f"--inputs small --max-steps 1 --edges 2000 --features {features}".split())
    printed = capsys.readouterr().out
    rows = rows_of(printed)
    costed = {row[0] for row in rows if COST.fullmatch(row[1])}
    for work in (
        "Upload",
        "Private measurement, stand-ins and one step",
        "Training, likelihood",
        "Generation, adversarial",
        "Report",
        "Links",
        "Embeddings",
        "CSV",
        "stored CSV",
    ):
        assert work in costed
    assert {"graphs, NDJSON", "networkx graphs"} <= costed
    assert next(row for row in rows if row[0] == "small")[2] == "24"
    short, long = (
        int(edges.replace(",", ""))
        for edges in re.findall(r"Streaming ([\d,]+) edges: time", printed)
    )
    assert 9 < long / short < 11
    assert "A private model of small" in printed


def test_only_the_figures_past_their_limits_are_marked():
    def cost(cpu, seconds=1):
        return Usage(service_cpu=cpu / 2, caller_cpu=cpu / 2, seconds=seconds)

    figures = Figures(format_edges=10**6)
    figures.work = {
        "Linear": {"usual": cost(1), "large": cost(12), "nodes": cost(1)},
        "Hungry": {"usual": cost(1), "large": cost(13), "nodes": cost(1)},
        "Waiting": {"usual": cost(1), "large": cost(1), "nodes": cost(1, seconds=14)},
    }
    figures.formats = {
        "CSV": cost(1),
        "JSON": cost(2),
        "Parquet": cost(4),
        "graphs": cost(4),
        "networkx graphs": cost(10),
    }
    figures.add("Quick", 250, "ms", 250)
    figures.add("Slow", 251, "ms", 250)
    figures.add("Free", 9000, "ms")
    rows = rows_of(markdown(figures, parse_arguments(None, [], [])))
    assert [(row[0], cell) for row in rows for cell in row if "missed" in cell] == [
        ("Hungry", "**13.0, missed**"),
        ("Waiting", "**14.0, missed**"),
        ("Parquet", "**0.25, missed**"),
        ("networkx graphs", "**0.10, missed**"),
        ("Slow", "**251 ms, missed**"),
    ]
