import subprocess
import sys

import iglass_core


def test_the_public_names():
    assert iglass_core.__all__ == [
        "Error",
        "InputError",
        "Sample",
        "SizeHistory",
        "SpeciesPair",
        "SpeciesTree",
        "Triplet",
        "gene_tree_probabilities",
        "infer",
        "lineage_pmf",
        "parsimony_gap",
        "plan_study",
        "rank_topologies",
        "read_alignments",
        "read_gene_trees",
        "sequence_bias",
        "simulate_gene_trees",
        "wright_fisher_survival",
    ]


def test_the_core_loads_no_plotting_or_web_library():
    code = "import sys; from iglass_core import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "numpy" in loaded.split()
    assert not {"panel", "bokeh", "holoviews", "matplotlib", "toytree", "tornado", "msprime"} & set(loaded.split())


def test_a_subpackage_needs_no_import_of_its_own():
    subprocess.check_call(
        [sys.executable, "-c", "import iglass_core; iglass_core.reading.parse_gene_trees('(A:1,B:1);')"]
    )
    assert not hasattr(iglass_core, "nothing")
