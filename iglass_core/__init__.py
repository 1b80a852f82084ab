"""Exact results for the multispecies coalescent."""
