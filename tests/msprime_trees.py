"""msprime's gene trees for one of our species trees: the peer in benchmarks, and the independent source in tests."""

import msprime
import numpy as np

from iglass_core.species_tree import SpeciesTree
from iglass_core.trees import GeneTrees


def replicates(tree: SpeciesTree, lineages: list[int], loci: int, seed: int, migration=None, pulse=None):
    """An iterator over `loci` tree sequences, in coalescent units.

    `migration` is (species, species, rate in both directions), and `pulse` is (from, to, time, share), backwards.
    """
    demography = msprime.Demography()
    for node, size in enumerate(tree.sizes):
        demography.add_population(name=f"p{node}", initial_size=size)
    for node in sorted(range(len(tree.names), len(tree.sizes)), key=tree.heights.__getitem__):
        derived = [f"p{child}" for child in tree.children[node]]
        demography.add_population_split(time=tree.heights[node], derived=derived, ancestral=f"p{node}")
    if migration:
        demography.set_symmetric_migration_rate([f"p{node}" for node in migration[:2]], migration[2])
    if pulse:
        demography.add_mass_migration(pulse[2], source=f"p{pulse[0]}", dest=f"p{pulse[1]}", proportion=pulse[3])
        demography.sort_events()
    samples = {f"p{node}": count for node, count in enumerate(lineages)}
    return msprime.sim_ancestry(
        samples, demography=demography, ploidy=1, num_replicates=loci, random_seed=seed, record_provenance=False
    )


def gene_trees(tree: SpeciesTree, lineages: list[int], loci: int, seed: int, **flow) -> GeneTrees:
    """msprime's trees, with each tip labelled by its species."""
    n = sum(lineages)
    species = np.repeat(np.arange(len(lineages)), lineages)
    tips, gaps = np.empty((loci, n), dtype=np.int64), np.empty((loci, n - 1))
    for locus, sequence in enumerate(replicates(tree, lineages, loci, seed, **flow)):
        gene = sequence.first()
        walk = gene.preorder()
        at = np.flatnonzero(walk < n)
        tips[locus] = species[walk[at]]
        gaps[locus] = sequence.nodes_time[gene.parent_array[walk[at[:-1] + 1]]]
    return GeneTrees.from_arrays(tree.names, tips, gaps)
