"""The estimates that rest on minima: GLASS and the node-wise correction."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._support.checks import Floats, Ints
from ...coalescent.lineages import MAX_LINEAGES, certain
from ...two_species.splits import Side, Splits, capped
from ..dates import Dates
from ..hierarchy import Hierarchy
from ..progress import interruption_point
from ..studies import Studies
from .sizes import Sizes, size_interval

_GROUPS_AT_ONCE = 256  # of loci, over the splits of one round


def uncorrected(tree: Hierarchy, sizes: Sizes) -> Dates:
    """The heights of `tree` as they are, with no intervals. The pooled size is only reported."""
    none, yes = np.full(tree.heights.shape, np.nan), np.ones(tree.heights.shape, dtype=bool)
    size = sizes.pooled[:, None] * yes
    return Dates(tree, none, none, size, yes, yes, size_interval(size, sizes.pooled_support[:, None]))


def sampled(counts: Ints) -> Floats:
    """The distributions of lineages at the tips: all zero where there is none."""
    return certain(np.clip(counts, 1, MAX_LINEAGES)) * (counts > 0)[..., None]


def nodewise(studies: Studies, glass: Hierarchy, sizes: Sizes) -> Dates:
    """Correct each split of the GLASS tree with the lineages of its two whole clades.

    Each clade's distribution of lineages is thinned along its branch and convolved with its sister's at their split.
    """
    counts, factors, loci = studies.designs
    sets, n = studies.sets, studies.species
    times, exact = np.zeros((sets, 2 * n - 1)), np.ones((sets, 2 * n - 1), dtype=bool)
    low, high = np.empty((2, sets, n - 1))
    whole = exact.copy()  # whether a node's distribution holds all of its lineages
    whole[:, :n] = counts.max(axis=0) <= MAX_LINEAGES
    pmfs: dict[int, Floats] = {}
    uses = np.full(2 * n - 1, sets)  # the trees that have yet to date each node's parent

    def side(rows: Ints, nodes: Ints) -> Side:
        parts = {
            node: pmfs[node][rows[nodes == node]] if node >= n else sampled(counts[:, node])
            for node in set(nodes.tolist())
        }
        pmf = np.zeros((len(rows), len(factors), max(part.shape[-1] for part in parts.values())))
        for node, part in parts.items():
            pmf[nodes == node, :, : part.shape[-1]] = part
        return Side(pmf, times[rows, nodes], sizes.branches[rows, nodes])

    for together in _rounds(glass, max(_GROUPS_AT_ONCE // (sets * len(factors)), 1)):
        rows, split = np.tile(np.arange(sets), len(together)), together.repeat(sets)
        own, (left, right) = (rows, n + split), glass.children[rows, split].T
        a, b = side(rows, left), side(rows, right)
        shared = loci[rows] * (a.pmf.any(axis=-1) & b.pmf.any(axis=-1))
        splits = Splits(glass.heights[rows, split], sizes.branches[own], a, b, shared, factors)
        times[own] = time = splits.estimate()
        low[rows, split], high[rows, split] = splits.interval(sizes.support[own])
        whole[own] = whole[rows, left] & whole[rows, right]
        exact[own] = whole[own] & splits.fits_table(time)
        pmf = _joined(a.at(time, factors).pmf, b.at(time, factors).pmf)
        whole[own] &= pmf[..., MAX_LINEAGES:].sum(axis=(1, 2)) < 1e-9
        np.subtract.at(uses, np.append(left, right), 1)
        pmfs = {node: kept for node, kept in pmfs.items() if uses[node]}
        for node, part in zip((n + together).tolist(), pmf.reshape(len(together), sets, *pmf.shape[1:]), strict=True):
            pmfs[node] = capped(part, MAX_LINEAGES).copy()
        interruption_point()
    heights = glass.raised(times[:, n:])
    tree, size, dated = replace(glass, heights=heights), sizes.branches[:, n:], np.ones_like(exact[:, n:])
    interval = size_interval(size, sizes.support[:, n:])
    return Dates(tree, low, np.maximum(high, heights), size, exact[:, n:], dated, interval, sizes.branches[:, :n])


def _rounds(trees: Hierarchy, most: int) -> Iterator[Ints]:
    """The splits in rounds of at most so many. In every tree, the splits below one are in earlier rounds."""
    n = trees.order.shape[1]
    levels = np.zeros(2 * n - 1, dtype=np.int64)
    for split in range(n - 1):
        levels[n + split] = 1 + levels[trees.children[:, split]].max()
    for level in range(1, levels.max() + 1):
        splits = np.flatnonzero(levels[n:] == level)
        yield from (splits[start : start + most] for start in range(0, len(splits), most))


def _joined(a: Floats, b: Floats) -> Floats:
    """The distribution of the sum of two counts of lineages, either of which may be absent."""
    few, many = sorted((a, b), key=lambda pmf: pmf.shape[-1])
    width = many.shape[-1]
    total = np.zeros((*many.shape[:-1], width + few.shape[-1]))
    total[..., :width] = many * ~few.any(axis=-1, keepdims=True)
    total[..., : few.shape[-1]] += few * ~many.any(axis=-1, keepdims=True)
    for count in range(1, few.shape[-1] + 1):
        total[..., count : count + width] += few[..., count - 1, None] * many
    return total
