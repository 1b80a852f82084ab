"""The species tree's shape: a first tree from distances, improved until the quartets agree with every branch."""

from collections.abc import Collection

import numpy as np

from ..._support.checks import Floats
from ..hierarchy import Hierarchy, children_of, from_children
from ..studies import Studies
from .branching import Branching
from .clustering import cluster, filled
from .neighbours import neighbour_joining
from .quartets import Quartets

_MOST_ROUNDS = 30


def first_rooted_tree(studies: Studies) -> Hierarchy:
    """UPGMA on the mean times, which under a clock have the species tree's shape whatever the population sizes."""
    means = studies.mean_times()[None]
    means /= means[np.isfinite(means)].max() or 1.0
    return _canonical(cluster(means.round(11), np.zeros_like(means), "upgma").children[0].tolist())


def first_unrooted_tree(branching: Branching) -> Hierarchy:
    """Neighbour joining on the mean internode distances (NJst; Liu & Yu 2011), which rates do not affect."""
    return _canonical(neighbour_joining(filled(branching.internode_distances()[None].round(11))[0]))


def _canonical(merges: list[list[int]]) -> Hierarchy:
    n = len(merges) + 1
    return from_children(dict(enumerate(merges, n)), 2 * n - 2, n)


def refined(tree: Hierarchy, quartets: Quartets, rooted: bool, fixed: Collection[frozenset[int]] = ()) -> Hierarchy:
    """Interchange neighbours until no branch has more quartets for another arrangement than for its own.

    Each interchange raises the quartet score that ASTRAL maximises. The clades in `fixed` are kept. Unless the gene
    trees are `rooted`, `tree` must have a single species on one side of its root.
    """
    n = tree.order.shape[1]
    for _ in range(_MOST_ROUNDS):
        counts = quartets.around(tree, rooted)
        gains: Floats = (counts[:, 1:].max(axis=1) - counts[:, 0]).round(9)
        children, busy = children_of(tree), set[int]()
        for split in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)].tolist():
            node, above = n + split, n + int(tree.parent[0, n + split])
            if busy.isdisjoint((node, above)) and frozenset(tree.members(node).tolist()) not in fixed:
                stays, leaves = children[node][:: 1 if counts[split, 1] >= counts[split, 2] - 1e-9 else -1]
                children[node], children[above] = [stays, sum(children[above]) - node], [node, leaves]
                busy |= {node, above}
        if not busy:
            break
        tree = from_children(children, 2 * n - 2, n)
    return tree
