"""Simulating gene trees, and a whole cell of the paper's Figure 6, beside msprime's simulation alone."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from iglass_core.accuracy import PAPER_TREES, accuracy
from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.species_tree import SpeciesTree
from tests import msprime_trees

from .common import Row, seconds

TREE = SpeciesTree.from_newick(PAPER_TREES["anomalous"])


def msprime_seconds(lineages: int, loci: int) -> float:
    return seconds(lambda: deque(msprime_trees.replicates(TREE, [lineages] * 5, loci, seed=1), maxlen=0), 1)


def measure() -> Iterator[Row]:
    for lineages, loci in [(1, 1_000), (1, 50_000), (10, 20_000), (100, 5_000)]:
        ours = seconds(partial(simulate_gene_trees, TREE, lineages, loci))
        work = f"{loci:,} gene trees, five species × {lineages}"
        yield Row(work, ours, "msprime", msprime_seconds(lineages, loci), 10)
    for lineages, loci, replicates in [(1, 5, 5_000), (3, 5, 5_000), (1, 20, 2_000), (3, 20, 2_000), (10, 50, 500)]:
        ours = seconds(partial(accuracy, TREE, loci, lineages, replicates))
        work = f"simulate, infer and score {replicates:,} data sets of {loci} loci, five species × {lineages}"
        yield Row(work, ours, "msprime, simulating alone", msprime_seconds(lineages, loci * replicates), 2)
