"""Gene trees simulated on a known species tree, sound or with one of the faults that real data have."""

import numpy as np

from iglass_core._support.cache import cached
from iglass_core.inference import Tree
from iglass_core.simulate.estimated_trees import estimate_gene_trees
from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.species_tree import SpeciesTree
from iglass_core.trees import GeneTrees

THETA = 0.01
STRAY_LOCUS = 37
NAMES = {
    "sound": "10 true gene trees",
    "estimated": "trees from short sequences",
    "stray": "one mislabelled locus",
    "rates": "loci with unequal rates",
}
STORIES = {
    "sound": "true gene trees",
    "estimated": "UPGMA trees, each from 500 sites",
    "stray": f"true gene trees, but at locus {STRAY_LOCUS} an individual of A is labelled as C",
    "rates": "true gene trees, with rates that vary by 30% among loci",
}
_SPECIES = SpeciesTree.from_newick("(((A:0.3,B:0.3):0.5,C:0.8):0.8,(D:1.1,(E:0.55,F:0.55):0.55):0.5);")
_LOCI_AND_LINEAGES = {"sound": (10, 2), "estimated": (200, 3), "stray": (100, 2), "rates": (100, 3)}
_N = len(_SPECIES.names)
TRUE_TIMES = {clade: height * THETA / 2 for clade, height in zip(_SPECIES.clades, _SPECIES.heights, strict=True)}
#: The species tree, in substitutions per site.
TRUTH = Tree(
    _SPECIES.names,
    tuple((left, right) for left, right in _SPECIES.children[_N:]),
    tuple(TRUE_TIMES[clade] for clade in _SPECIES.clades[_N:]),
)


@cached
def newick(name: str) -> bytes:
    """The example's file of gene trees, in substitutions per site."""
    rng, (loci, lineages) = np.random.default_rng(1), _LOCI_AND_LINEAGES[name]
    genes = simulate_gene_trees(_SPECIES, lineages, loci, rng)
    tips, gaps = genes.leaf_order()
    if name == "stray":
        row = tips[STRAY_LOCUS - 1]
        row[row == genes.labels.index("1^A")] = genes.labels.index("1^C")
    if name == "rates":
        gaps *= rng.gamma(0.3**-2, 0.3**2, (loci, 1))
    if name == "estimated":
        trees = estimate_gene_trees(genes.gene_trees(), 500, THETA, rng)
    else:
        trees = GeneTrees.from_arrays(genes.labels, tips, gaps * THETA / 2)
    return "".join(f"{tree}\n" for tree in trees.newicks()).encode()
