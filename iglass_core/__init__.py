"""Exact results for the multispecies coalescent. Times are in coalescent units unless a name says otherwise."""

from .concatenation.parsimony import parsimony_gap
from .concatenation.ranking import rank_topologies
from .estimators import Error
from .inference import infer
from .lineages import lineage_pmf
from .pair import SpeciesPair
from .planner import plan_study
from .reading import read_gene_trees
from .sequences import sequence_bias
from .simulate.gene_trees import simulate_gene_trees
from .species_tree import SpeciesTree

__all__ = [
    "Error",
    "SpeciesPair",
    "SpeciesTree",
    "infer",
    "lineage_pmf",
    "parsimony_gap",
    "plan_study",
    "rank_topologies",
    "read_gene_trees",
    "sequence_bias",
    "simulate_gene_trees",
]
