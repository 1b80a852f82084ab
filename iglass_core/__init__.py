"""Exact results for the multispecies coalescent. Times are in coalescent units unless a name says otherwise."""

from .estimators import Error
from .lineages import lineage_pmf
from .pair import SpeciesPair

__all__ = ["Error", "SpeciesPair", "lineage_pmf"]
