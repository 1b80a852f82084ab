"""Concatenation of genes from six species: where parsimony and likelihood find the wrong tree (Roch & Steel 2015)."""
