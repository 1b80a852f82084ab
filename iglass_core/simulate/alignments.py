"""Concatenated alignments of six species: each gene evolves on its own simulated gene tree.

Of the exact theory this module uses nothing but the numbering of the patterns.
"""

import math
import string
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._support.checks import Floats, InputError, Ints, generator, real, whole
from ..concatenation.partitions import BLOCKS, PATTERNS, TAXA, THETA_RANGE, check_states, pattern_index
from ..concatenation.topologies import six_taxa, taxa
from ..species_tree import SpeciesTree
from .gene_trees import simulate_gene_trees

MAX_GENES = 100_000
MAX_GENE_SITES = 10_000
MAX_SITES = 2_000_000
"""The most sites in an alignment that is written out: 12 MB of FASTA."""

_NODES = 2 * TAXA - 1
_CODES = {2: ("01", "JC2"), 4: ("ACGT", "JC"), 20: ("ARNDCQEGHILKMFPSTWYV", "Poisson")}


@dataclass(frozen=True, eq=False)
class Genes:
    """Gene trees with one lineage a species. Tips are nodes 0 to 5; children come before parents, and the root last.

    Attributes
    ----------
    clades : array (11, genes)
        The species below each node: bit i for the i-th by name.
    parents : array (10, genes)
        The node above each but the root.
    heights : array (11, genes)
        In coalescent units.
    """

    clades: Ints
    parents: Ints
    heights: Floats

    @classmethod
    def simulate(cls, tree: SpeciesTree, genes: int, rng: np.random.Generator) -> "Genes":
        """Draw independent gene trees from the multispecies coalescent."""
        drawn, each = simulate_gene_trees(tree, 1, genes, rng), np.arange(genes)
        clades, parents = np.empty((_NODES, genes), dtype=np.int64), np.empty((_NODES - 1, genes), dtype=np.int64)
        clades[:TAXA] = [[1 << taxa(tree).index(name)] for name in tree.names]
        for node, (left, right) in enumerate(drawn.children.transpose(1, 2, 0), start=TAXA):
            clades[node] = clades[left, each] | clades[right, each]
            parents[left, each] = parents[right, each] = node
        return cls(clades, parents, np.vstack([np.zeros((TAXA, genes)), drawn.heights.T]))

    def substitutions(self, theta: float) -> Floats:
        """The length of the branch above each node but the root, in substitutions a site."""
        return (np.take_along_axis(self.heights, self.parents, axis=0) - self.heights[:-1]) * theta / 2


@dataclass(frozen=True, eq=False)
class Alignment:
    """Genes of equal length, end to end.

    Attributes
    ----------
    names
        The six species, sorted.
    sequences : array (6, genes × sites)
        States from 0 to `states` − 1.
    states, sites
        The number of states, and of sites a gene.
    """

    names: tuple[str, ...]
    sequences: NDArray[np.uint8]
    states: int
    sites: int

    @property
    def alphabet(self) -> str:
        """Nucleotides for 4 states and amino acids for 20; otherwise digits, then letters."""
        return self._code()[0]

    @property
    def model(self) -> str:
        """IQ-TREE's name for the symmetric model on this alphabet."""
        return self._code()[1]

    def _code(self) -> tuple[str, str]:
        return _CODES.get(self.states, ((string.digits + string.ascii_uppercase)[: self.states], "MK"))

    def pattern_counts(self) -> Ints:
        """How many sites show each of the 203 patterns."""
        return np.bincount(pattern_index(self.sequences.T), minlength=len(PATTERNS))

    def fasta(self) -> str:
        """One line a sequence. A FASTA name ends at white space, so that becomes an underscore."""
        names = ["_".join(name.split()) for name in self.names]
        if len(set(names) - {""}) < len(names):
            raise InputError("FASTA needs species names that differ in more than white space and underscores")
        letters = np.frombuffer(self.alphabet.encode(), dtype=np.uint8)[self.sequences]
        return "".join(f">{name}\n{row.tobytes().decode()}\n" for name, row in zip(names, letters, strict=True))

    def partitions(self) -> str:
        """A partition file in RAxML's style, a line a gene, for ``iqtree2 -s FASTA -p FILE``."""
        starts = enumerate(range(0, self.sequences.shape[1], self.sites), start=1)
        model = self.model
        return "".join(f"{model}, gene{gene} = {start + 1}-{start + self.sites}\n" for gene, start in starts)


def simulate_alignment(
    species_tree: str | SpeciesTree,
    theta: float,
    genes: int,
    sites: int,
    states: int = 4,
    seed: int | np.random.Generator | None = 1,
) -> Alignment:
    """Evolve every site down its gene's tree under the symmetric r-state model.

    Over d substitutions a site, a state ends up different with chance (1 − 1/r)·(1 − exp(−d·r/(r − 1))).

    Parameters
    ----------
    species_tree
        A rooted tree of six species, with lengths in coalescent units.
    theta
        4Nₑμ a site: a time t is t·θ/2 substitutions a site.
    genes, sites
        Up to 100,000 genes, of up to 10,000 sites each, and 2,000,000 sites in all.
    states
        From 2 to 20.

    Examples
    --------
    >>> alignment = simulate_alignment("(((A:1,B:1):1,C:2):1,((D:1,E:1):1,F:2):1);", 0.01, genes=2, sites=500)
    >>> print(alignment.partitions(), end="")
    JC, gene1 = 1-500
    JC, gene2 = 501-1000
    """
    tree, theta, states = six_taxa(species_tree), real("theta", theta, *THETA_RANGE), check_states(states)
    genes, sites = whole("genes", genes, 1, MAX_GENES), whole("sites", sites, 1, MAX_GENE_SITES)
    if genes * sites > MAX_SITES:
        raise InputError(f"genes × sites must be at most {MAX_SITES:,} for an alignment, not {genes * sites:,}")
    rng = generator(seed)
    trees = Genes.simulate(tree, genes, rng)
    differ = -np.expm1(-trees.substitutions(theta) * states / (states - 1)) * (states - 1) / states
    nodes = np.empty((_NODES, genes, sites), dtype=np.uint8)
    nodes[-1] = rng.integers(states, size=(genes, sites), dtype=np.uint8)
    for node in reversed(range(_NODES - 1)):
        nodes[node] = nodes[trees.parents[node], np.arange(genes)]
        changed = rng.random((genes, sites)) < differ[node, :, None]
        nodes[node][changed] = (nodes[node][changed] + rng.integers(1, states, size=changed.sum())) % states
    by_name = [tree.names.index(name) for name in taxa(tree)]
    return Alignment(taxa(tree), nodes[by_name].reshape(TAXA, -1), states, sites)


def count_alleles(
    genes: Genes, theta: float, states: int | None, sites: int, sets: int, rng: np.random.Generator
) -> Ints:
    """The patterns (sets, 203) into which mutations cut the sites; gene i belongs to data set i mod `sets`.

    A gene's sites stay together until a branch is hit at some of them and not at others, so long genes cost little.
    Here a mutation draws any of the r states, its own too: `draw_states` finishes the sites.
    """
    hit = -np.expm1(-genes.substitutions(theta) * (1 if states is None else states / (states - 1)))
    gene = np.arange(hit.shape[1])
    size, hits = np.full(len(gene), sites), np.zeros(len(gene), dtype=np.int16)
    for node, chance in enumerate(hit):
        struck = rng.binomial(size, chance[gene])
        hits[struck == size] |= 1 << node
        split = np.flatnonzero((struck > 0) & (struck < size))
        size[split] -= struck[split]
        gene, size = np.concatenate([gene, gene[split]]), np.concatenate([size, struck[split]])
        hits = np.concatenate([hits, hits[split] | 1 << node])
    bits = (1 << np.arange(_NODES - 1)).astype(np.int16)
    above = [bits @ (genes.clades[:-1] & 1 << taxon > 0) for taxon in range(TAXA)]
    patterns = pattern_index(np.array([hits & branches[gene] for branches in above]).T)
    counts = np.bincount(gene % sets * len(PATTERNS) + patterns, size, minlength=sets * len(PATTERNS))
    return counts.astype(np.int64).reshape(sets, -1)


def draw_states(alleles: Ints, states: int | None, rng: np.random.Generator) -> Ints:
    """The pattern counts once each allele of `count_alleles` has drawn a state."""
    if states is None:
        return alleles
    draws = np.flatnonzero(states >= BLOCKS)  # the ways in which six random states can agree
    chances = [math.perm(states, blocks) / states**TAXA for blocks in BLOCKS[draws].tolist()]
    sets, patterns = np.nonzero(alleles)
    outcomes = pattern_index(PATTERNS[draws].astype(np.int8)[:, PATTERNS]).T
    counts = np.zeros_like(alleles)
    np.add.at(counts, (sets[:, None], outcomes[patterns]), rng.multinomial(alleles[sets, patterns], chances))
    return counts
