"""The anomaly zone of (((A,B),C),D), where the likeliest gene tree is not the species tree (Degnan & Rosenberg 2006).

x is the deeper internal branch, above (A,B,C), and y the shallower one, above (A,B), both in coalescent units.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support.cache import cached
from .._support.checks import Floats, reals

SPECIES_TREE = "(((A,B),C),D);"

Forests = dict[frozenset[str], Floats]  # the chance of each set of lineages, a lineage being its subtree in Newick


@dataclass(frozen=True, eq=False)
class GeneTreeChances:
    """The 15 rooted gene trees: the one that matches the species tree, the 3 balanced ones, then the other 11.

    Attributes
    ----------
    newicks
        Each tree, with the larger clade first.
    chances : array (..., 15)
        Their chances, after the axes of x and y.
    """

    newicks: tuple[str, ...]
    chances: Floats

    @property
    def anomalous(self) -> Floats:
        """How many gene trees are likelier than the matching one."""
        return (self.chances > self.chances[..., :1] * (1 + 1e-12)).sum(axis=-1)


def gene_tree_chances(x: ArrayLike, y: ArrayLike) -> GeneTreeChances:
    """The exact chance of each gene tree, summed over the ways in which its lineages can merge. x and y broadcast.

    >>> trees = gene_tree_chances(0.05, 0.05)
    >>> trees.newicks[trees.chances.argmax()], int(trees.anomalous)
    ('((A,B),(C,D));', 3)
    """
    x, y = np.broadcast_arrays(reals("x", x), reals("y", y))
    two = [np.exp(-y), -np.expm1(-y)]
    forests = _merged({frozenset("AB"): np.ones(x.shape)}, {2: two})
    kept, gone = np.exp(-x), -np.expm1(-x)
    three = [kept**3, 1.5 * kept * gone * (1 + kept), gone**2 * (1 + kept / 2)]
    forests = _merged({forest | {"C"}: p for forest, p in forests.items()}, {2: [kept, gone], 3: three})
    endless = {k: [np.zeros(())] * (k - 1) + [np.ones(())] for k in (2, 3, 4)}
    forests = _merged({forest | {"D"}: p for forest, p in forests.items()}, endless)
    trees = {min(forest) + ";": p for forest, p in forests.items() if len(forest) == 1}
    newicks = tuple(sorted(trees, key=lambda tree: (tree != SPECIES_TREE, tree.startswith("((("), tree)))
    return GeneTreeChances(newicks, np.stack([trees[newick] for newick in newicks], axis=-1))


def _merged(forests: Forests, mergers: dict[int, list[Floats]]) -> Forests:
    """The forests at the top of a branch on which k lineages have m mergers with chance ``mergers[k][m]``."""
    top: Forests = defaultdict(lambda: np.zeros(()))
    for start, chance in forests.items():
        histories = [start]
        for share in mergers[len(start)]:
            for forest in histories:
                top[forest] = top[forest] + chance * share / len(histories)
            histories = [
                forest - {a, b} | {f"({a},{b})"}
                for forest in histories
                for a, b in itertools.combinations(sorted(forest, key=lambda clade: (-len(clade), clade)), 2)
            ]
    return top


def anomaly_boundary(x: ArrayLike) -> Floats:
    """The y below which the likeliest gene tree is wrong: ln(2/3 + (3e²ˣ − 2)/(18(e³ˣ − e²ˣ))), or 0 if that is less.

    >>> anomaly_boundary([0, 0.05, 0.1, 0.2, 0.3]).round(4).tolist()
    [inf, 0.6711, 0.3267, 0.0798, 0.0]
    """
    x = reals("x", x)
    with np.errstate(divide="ignore", over="ignore"):
        return np.maximum(np.log(2 / 3 + (3 - 2 * np.exp(-2 * x)) / (18 * np.expm1(x))), 0)


@cached
def anomaly_threshold() -> float:
    """The β below which the tree with x = y = β is in the anomaly zone.

    >>> round(anomaly_threshold(), 4)
    0.1569
    """
    from scipy.optimize import brentq

    return float(brentq(lambda beta: float(anomaly_boundary(beta)) - beta, 1e-3, 1, xtol=1e-15))
