"""Reading gene trees, species maps and locus tables."""
