"""Dates straight from alignments, by a composite likelihood of triplets of sequences.

It may import `reading`, `simulate` and the rest of `inference` but its pipeline. docs/alignments.md gives the model.
"""

from .fit import Fit, fit_likelihood
from .sequences.comparing import Comparison, compare, concatenated_distances
from .sequences.gene_trees import gene_trees

__all__ = ["Comparison", "Fit", "compare", "concatenated_distances", "fit_likelihood", "gene_trees"]
