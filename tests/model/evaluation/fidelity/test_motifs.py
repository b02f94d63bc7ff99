import polars as pl

from tggan.model.evaluation.fidelity.motifs import NONE, motif_label, motifs


def labels(edges, directed=True):
    table = pl.DataFrame(edges, schema=["sample", "source", "target"], orient="row")
    codes = motifs(table, directed)
    return [None if code == NONE else motif_label(code, directed) for code in codes]


def test_a_motif_follows_its_own_conversation_and_stays_in_its_sample():
    edges = [(0, 7, 8), (0, 1, 2), (0, 8, 7), (0, 2, 2), (0, 7, 9), (1, 9, 7)]

    assert labels(edges) == [None, None, "A→B B→A", "A→B B→B", "A→B B→A A→C", None]


def test_undirected_motifs_do_not_depend_on_how_nodes_are_numbered():
    star, turned = [(0, 1, 2), (0, 1, 3), (0, 1, 4)], [(0, 2, 5), (0, 5, 7), (0, 1, 5)]

    assert labels(star, False) == labels(turned, False) == [None, "A-B A-C", "A-B A-C A-D"]
