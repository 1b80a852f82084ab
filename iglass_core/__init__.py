"""Exact results for the multispecies coalescent. Times are in coalescent units unless a name says otherwise."""

from ._support.checks import InputError
from .coalescent.history import SizeHistory
from .coalescent.lineages import lineage_pmf
from .coalescent.sample import Sample
from .coalescent.wright_fisher import wright_fisher_survival
from .concatenation.parsimony import parsimony_gap
from .concatenation.ranking import rank_topologies
from .discordance.topologies import gene_tree_probabilities
from .discordance.triplet import Triplet
from .inference import infer
from .reading import read_alignments, read_gene_trees
from .simulate.gene_trees import simulate_gene_trees
from .species_tree import SpeciesTree
from .two_species.estimators import Error
from .two_species.pair import SpeciesPair
from .two_species.planner import plan_study
from .two_species.sequences import sequence_bias

__all__ = [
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
