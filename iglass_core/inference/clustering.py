"""Trees from the times between pairs of species."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.checks import Floats, Ints
from .neighbours import neighbour_joining

_SCIPY_NAMES: dict[str, Any] = {"complete": "complete", "upgma": "average", "wpgma": "weighted"}
TIE_WEIGHT = 1e-60
"""Adding this much of a GLASS time orders the zeros and changes no other time."""
CLUSTERINGS = ("single", *_SCIPY_NAMES, "nj")


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A batch of rooted binary trees on n species. Split k is node n + k, and comes after its children.

    `order` (sets, n) lists the species from left to right, and `between` (sets, n - 1) the split that parts each from
    the next. `heights` (sets, n - 1) is in the order of the splits.
    """

    order: Ints
    between: Ints
    heights: Floats

    @cached_property
    def children(self) -> Ints:
        """The two nodes below each split, shaped (sets, splits, 2)."""
        sets, n = self.order.shape
        rows, places = np.arange(sets), np.argsort(self.between, axis=1)
        top, other_end = self.order.copy(), np.tile(np.arange(n), (sets, 1))  # both kept at the two ends of each clade
        children = np.empty((sets, n - 1, 2), dtype=np.int64)
        for split, place in enumerate(places.T):
            children[:, split, 0], children[:, split, 1] = top[rows, place], top[rows, place + 1]
            left, right = other_end[rows, place], other_end[rows, place + 1]
            top[rows, left] = top[rows, right] = n + split
            other_end[rows, left], other_end[rows, right] = right, left
        return children

    @cached_property
    def parent(self) -> Ints:
        """The split above each node (sets, nodes); for the root, the number of splits."""
        sets, n = self.order.shape
        parent = np.full((sets, 2 * n - 1), n - 1)
        np.put_along_axis(parent, self.children.reshape(sets, -1), np.repeat(np.arange(n - 1), 2)[None], axis=1)
        return parent

    @cached_property
    def ends(self) -> Floats:
        """The height at which each node's branch ends (sets, nodes); inf for the root."""
        return np.take_along_axis(np.pad(self.heights, ((0, 0), (0, 1)), constant_values=np.inf), self.parent, axis=1)

    @cached_property
    def meeting(self) -> Ints:
        """The split that parts each two species (sets, n, n); on the diagonal, the number of splits."""
        sets, n = self.order.shape
        upper = np.triu(np.pad(self.between, ((0, 0), (1, 0)))[:, None, :].repeat(n, axis=1), 1)
        np.maximum.accumulate(upper, axis=2, out=upper)
        upper += upper.mT
        upper[:, range(n), range(n)] = n - 1
        place = np.argsort(self.order, axis=1)
        return upper[np.arange(sets)[:, None, None], place[:, :, None], place[:, None, :]]

    def clades(self, names: tuple[str, ...], tree: int = 0) -> list[tuple[str, ...]]:
        """The sorted names below each split of one tree."""
        clades: list[tuple[str, ...]] = [(name,) for name in names]
        for left, right in self.children[tree].tolist():
            clades.append(tuple(sorted(clades[left] + clades[right])))
        return clades[len(names) :]

    def least(self, times: Floats) -> Floats:
        """The least of `times` (sets, n, n) between the two clades of each split; one tree serves for all sets."""
        sets, n = times.shape[:2]
        least = np.full(sets * n, np.inf)
        np.minimum.at(least, (self.meeting + n * np.arange(sets)[:, None, None]).ravel(), times.ravel())
        return least.reshape(sets, n)[:, :-1]

    def common_ancestors(self, others: "Hierarchy") -> Ints:
        """For each split of this one tree, the youngest split of each of `others` that holds its whole clade."""
        last = -self.least(-others.meeting.astype(np.float64))
        return self.raised(last).astype(np.int64)

    def has_shape(self, meeting: Ints) -> NDArray[np.bool_]:
        """Whether each tree parts the species as the one with this `meeting` (n, n) does."""
        splits = np.broadcast_to(meeting.astype(np.float64), self.meeting.shape)
        return np.asarray((self.least(splits) == -self.least(-splits)).all(axis=1))

    def pair_heights(self) -> Floats:
        """The height at which each two species meet (sets, n, n)."""
        heights = np.pad(self.heights, ((0, 0), (0, 1)))
        return heights[np.arange(len(heights))[:, None, None], self.meeting]

    def totals(self, counts: Ints) -> Ints:
        """`counts` (..., n) of the first tree's species, followed by their sums over each split's clade."""
        n = counts.shape[-1]
        totals = np.concatenate([counts.T, counts.T[1:]])
        for split, (left, right) in enumerate(self.children[0]):
            totals[n + split] = totals[left] + totals[right]
        return totals.T

    def raised(self, times: Floats) -> Floats:
        """`times` (sets, splits) with each split made no younger than its children."""
        times, rows = times.copy(), np.arange(len(times))
        for split, above in enumerate(self.parent[:, self.order.shape[1] : -1].T):
            times[rows, above] = np.maximum(times[rows, above], times[:, split])
        return times

    def lowered(self, times: Floats) -> Floats:
        """`times` (sets, splits) with each split made no older than its parent."""
        times, rows = times.copy(), np.arange(len(times))
        for split, above in reversed(list(enumerate(self.parent[:, self.order.shape[1] : -1].T))):
            times[:, split] = np.minimum(times[rows, above], times[:, split])
        return times


def single_linkage(times: Floats) -> Hierarchy:
    """Single linkage of a batch (sets, n, n), in which inf means that a pair has no time.

    Prim's algorithm visits each cluster without a break, so its order and its steps are the tree. SciPy's gives the
    same heights, but takes one matrix a call and no missing pair.
    """
    sets, n = times.shape[:2]
    rows = np.arange(sets)
    order, steps = np.zeros((sets, n), dtype=np.int64), np.empty((sets, n - 1))
    nearest, visited = np.full((sets, n), np.inf), np.zeros((sets, n), dtype=bool)
    for place in range(n - 1):
        visited[rows, order[:, place]] = True
        np.minimum(nearest, times[rows, order[:, place]], out=nearest)
        order[:, place + 1] = np.where(visited, np.inf, np.minimum(nearest, np.finfo(float).max)).argmin(axis=1)
        steps[:, place] = nearest[rows, order[:, place + 1]]
    rising = np.argsort(steps, axis=1, kind="stable")
    return Hierarchy(order, np.argsort(rising, axis=1), np.take_along_axis(steps, rising, axis=1))


def cluster(times: Floats, ties: Floats, clustering: str) -> Hierarchy:
    """The trees of `times` (sets, n, n), in which `ties` orders the zeros.

    A pair with no time is given the height at which single linkage joins it.
    """
    nudge = 1e-9 if clustering == "nj" else TIE_WEIGHT  # the sums of neighbour joining would lose a smaller one
    keys = times + nudge * ties
    tree = single_linkage(keys)
    if clustering == "single":
        return Hierarchy(tree.order, tree.between, tree.least(times))
    filled, n = np.where(np.isfinite(keys), keys, tree.pair_heights()), times.shape[1]
    if clustering == "nj":
        tree = from_merges([neighbour_joining(one) for one in filled], np.zeros(tree.heights.shape))
        known = np.where(np.isfinite(times), times, single_linkage(times).pair_heights())
        return Hierarchy(tree.order, tree.between, tree.raised(tree.least(known)))
    from scipy.cluster.hierarchy import linkage

    merges = np.array([linkage(one[np.triu_indices(n, 1)], _SCIPY_NAMES[clustering]) for one in filled])
    heights = np.where(merges[..., 2] > 2 * nudge * ties[np.isfinite(ties)].max(), merges[..., 2], 0.0)
    return from_merges(merges[..., :2].astype(np.int64).tolist(), heights)


def from_merges(trees: list[list[list[int]]], heights: Floats) -> Hierarchy:
    """The trees with these pairs of nodes below their splits."""
    rows, n = [], heights.shape[1] + 1
    for merges in trees:
        clades = {tip: [tip] for tip in range(n)}  # species and splits by turns
        for split, (left, right) in enumerate(merges):
            clades[n + split] = [*clades.pop(left), split, *clades.pop(right)]
        rows.append(clades.popitem()[1])
    return Hierarchy(np.array(rows)[:, ::2], np.array(rows)[:, 1::2], heights)
