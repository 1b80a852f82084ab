"""The numerics behind `concatenation.likelihood`. It may import `patterns`, `topologies` and `parsimony`."""
