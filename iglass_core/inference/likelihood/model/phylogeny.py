"""The shape of the species tree on which the model is fitted."""

from functools import cached_property

import numpy as np

from ...._support.checks import Floats, Ints


class Phylogeny:
    """A rooted binary tree of n species. Split k is node n + k and comes after its two `children`."""

    def __init__(self, children: Ints) -> None:
        self.children = np.asarray(children, dtype=np.int64)
        self.species = n = len(self.children) + 1
        self.nodes = 2 * n - 1
        self.parent = np.full(self.nodes, -1)
        self.parent[self.children] = np.arange(n, self.nodes)[:, None]
        self.paths = [[node] for node in range(self.nodes)]
        """For each node, itself and its ancestors up to the root."""
        for node in reversed(range(self.nodes - 1)):
            self.paths[node] += self.paths[self.parent[node]]

    @cached_property
    def lineage(self) -> Floats:
        """1 where the column's node is the row's node or one of its ancestors, and otherwise 0."""
        lineage = np.zeros((self.nodes, self.nodes))
        for node, path in enumerate(self.paths):
            lineage[node, path] = 1
        return lineage

    @cached_property
    def meeting(self) -> Ints:
        """The node at which each two species meet; on the diagonal, the species itself."""
        return np.array([(self.lineage[: self.species] * row).argmax(axis=1) for row in self.lineage[: self.species]])

    @cached_property
    def levels(self) -> list[Ints]:
        """The nodes below the root, grouped by their number of ancestors, from the top down. Sisters are adjacent."""
        depths = np.array([len(path) for path in self.paths])
        return [self.children[depths[self.species :] == depth].ravel() for depth in range(1, depths.max())]

    @cached_property
    def places(self) -> Ints:
        """Each species' place from left to right. The species of any clade have consecutive places."""
        tips, starts = self.lineage[: self.species].sum(axis=0).astype(int), np.zeros(self.nodes, dtype=np.int64)
        for node in reversed(range(self.species, self.nodes)):
            left, right = self.children[node - self.species]
            starts[left], starts[right] = starts[node], starts[node] + tips[left]
        return starts[: self.species]

    def other_side(self, node: int, ancestor: int) -> int:
        """The child of `ancestor` that does not lead to `node`."""
        left, right = self.children[ancestor - self.species].tolist()
        return right if left in self.paths[node] else left
