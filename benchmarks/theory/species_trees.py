"""Simulating gene trees, and a whole cell of the paper's Figure 6, beside msprime's simulation alone."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from iglass_core.accuracy import PAPER_TREES, accuracy
from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.species_tree import SpeciesTree
from tests import msprime_trees

from ..common import Row, seconds

TREE = SpeciesTree.from_newick(PAPER_TREES["anomalous"])
#: Lineages, loci and data sets. The fewer the loci, the less msprime has to do for each tree that we must date.
CELLS = [
    *((lineages, 1, 10_000) for lineages in (1, 3, 10)),
    *((lineages, 5, 5_000) for lineages in (1, 3, 10)),
    *((lineages, 20, 2_000) for lineages in (1, 3)),
    (10, 50, 500),
]


def msprime_seconds(lineages: int, loci: int) -> float:
    return seconds(lambda: deque(msprime_trees.replicates(TREE, [lineages] * 5, loci, seed=1), maxlen=0), 1)


def measure() -> Iterator[Row]:
    for lineages, loci in [(1, 1_000), (1, 50_000), (10, 20_000), (100, 500), (100, 5_000)]:
        ours = seconds(partial(simulate_gene_trees, TREE, lineages, loci))
        work = f"{loci:,} gene trees, five species × {lineages}"
        yield Row(work, ours, "msprime", msprime_seconds(lineages, loci), 10)
    for lineages, loci, replicates in CELLS:
        ours = seconds(partial(accuracy, TREE, loci, lineages, replicates, default=False))
        size = "one locus" if loci == 1 else f"{loci} loci"
        work = f"simulate, date by minima and score {replicates:,} data sets of {size}, five species × {lineages}"
        yield Row(work, ours, "msprime, simulating alone", msprime_seconds(lineages, loci * replicates), 2)
