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
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, iglass_core; print(*sys.modules)"], text=True)
    assert "numpy" in loaded.split()
    assert not {"panel", "bokeh", "holoviews", "matplotlib", "toytree", "tornado", "msprime"} & set(loaded.split())
