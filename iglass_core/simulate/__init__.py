"""Simulation of the coalescent itself. Nothing here calls the theory that it is used to check."""
