"""Simulators. They may import `species_tree`, `site_patterns` and `trees`, and never the theory that they check."""
