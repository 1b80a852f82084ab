"""GLASS and iGLASS for two species. It may import `coalescent`, `simulate` and `species_tree`."""
