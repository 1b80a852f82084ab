"""The cache, argument checks and quadrature. It imports nothing else of the project."""
