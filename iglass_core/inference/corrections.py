"""The estimates that rest on minima: GLASS, the paper's pairwise iGLASS, and the node-wise correction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..checks import Floats, Ints
from ..lineages import MAX_LINEAGES, certain
from .clustering import Hierarchy, cluster
from .sizes import Sizes
from .splits import Side, Splits, capped
from .studies import Flags, Studies, distinct_rows

_CELLS_AT_ONCE = 2**18

Progress = Callable[[float], None] | None


@dataclass(frozen=True, eq=False)
class Dates:
    """Dated trees. Each array is shaped (sets, splits), and NaN stands where there is no value.

    The estimates are ``tree.heights``; `dated` is False where one says nothing.
    """

    tree: Hierarchy
    low: Floats
    high: Floats
    size: Floats
    exact: Flags
    dated: Flags


def uncorrected(tree: Hierarchy, size: Floats) -> Dates:
    """The heights of `tree` as they are, with no intervals; `size` (sets,) is only reported."""
    none, yes = np.full(tree.heights.shape, np.nan), np.ones(tree.heights.shape, dtype=bool)
    return Dates(tree, none, none, size[:, None] * yes, yes, yes)


def _sampled(counts: Ints) -> Floats:
    """The distributions of lineages at the tips: all zero where there is none."""
    return certain(np.clip(counts, 1, MAX_LINEAGES)) * (counts > 0)[..., None]


def nodewise(studies: Studies, glass: Hierarchy, sizes: Sizes, progress: Progress = None) -> Dates:
    """Correct each split of the GLASS tree with the lineages of its two whole clades.

    Each clade's distribution of lineages is thinned along its branch and convolved with its sister's at their split.
    """
    counts, factors, loci = studies.designs
    sets, n, rows = studies.sets, studies.species, np.arange(studies.sets)
    times, exact = np.zeros((sets, 2 * n - 1)), np.ones((sets, 2 * n - 1), dtype=bool)
    low, high = np.empty((2, sets, n - 1))
    whole = exact.copy()  # whether a node's distribution holds all of its lineages
    whole[:, :n] = counts.max(axis=0) <= MAX_LINEAGES
    pmfs: dict[int, Floats] = {}

    def side(nodes: Ints) -> Side:
        parts = {
            node: pmfs[node][nodes == node] if node >= n else _sampled(counts[:, node]) for node in set(nodes.tolist())
        }
        pmf = np.zeros((sets, len(factors), max(part.shape[-1] for part in parts.values())))
        for node, part in parts.items():
            pmf[nodes == node, :, : part.shape[-1]] = part
        return Side(pmf, times[rows, nodes], sizes.branches[rows, nodes])

    last_use = glass.parent.max(axis=0)
    for split, (left, right) in enumerate(glass.children.transpose(1, 2, 0)):
        node, a, b = n + split, side(left), side(right)
        shared = loci * (a.pmf.any(axis=-1) & b.pmf.any(axis=-1))
        splits = Splits(glass.heights[:, split], sizes.branches[:, node], a, b, shared, factors)
        times[:, node] = time = splits.estimate()
        low[:, split], high[:, split] = splits.interval(sizes.support[:, node])
        whole[:, node] = whole[rows, left] & whole[rows, right]
        exact[:, node] = whole[:, node] & splits.fits_table(time)
        pmf = _joined(a.at(time, factors).pmf, b.at(time, factors).pmf)
        whole[:, node] &= pmf[..., MAX_LINEAGES:].sum(axis=(1, 2)) < 1e-9
        pmfs = {other: kept for other, kept in pmfs.items() if last_use[other] > split}
        pmfs[node] = capped(pmf, MAX_LINEAGES)
        if progress:
            progress((split + 1) / (n - 1))
    heights = glass.raised(times[:, n:])
    tree = replace(glass, heights=heights)
    return Dates(tree, low, np.maximum(high, heights), sizes.branches[:, n:], exact[:, n:], np.ones_like(exact[:, n:]))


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


def pair_estimates(studies: Studies, size: Floats, approximate: bool, progress: Progress = None) -> Floats:
    """The iGLASS time of each pair of species (sets, species, species), with one `size` (sets,) for all branches."""
    times = studies.least.copy()
    sets, a, b = np.nonzero(np.triu(np.isfinite(times), 1))
    for rows, splits, same in _pair_splits(studies, size, sets, a, b):
        estimates = replace(splits, approximate=approximate).estimate()[same]
        times[sets[rows], a[rows], b[rows]] = times[sets[rows], b[rows], a[rows]] = estimates
        if progress:
            progress(min(rows.stop / len(sets), 1.0))
    return times


def pairwise(studies: Studies, sizes: Sizes, approximate: bool, clustering: str, progress: Progress = None) -> Dates:
    """Correct each pair of species and then cluster, as the paper does.

    Where a split's time is that of one pair, it has that pair's interval.
    """
    times = pair_estimates(studies, sizes.pooled, approximate, progress)
    tree = cluster(times, studies.least, clustering)
    dates = uncorrected(tree, sizes.pooled)
    sets, splits = tree.heights.shape
    low, high, exact = (
        np.full(sets * splits, np.nan),
        np.full(sets * splits, np.nan),
        np.ones(sets * splits, dtype=bool),
    )
    keys = times + 1e-60 * studies.least
    least = np.pad(tree.least(keys), ((0, 0), (0, 1)))[np.arange(sets)[:, None, None], tree.meeting]
    at, a, b = np.nonzero(np.triu(np.isfinite(keys) & (keys == least), 1))
    cells, first = np.unique(at * splits + tree.meeting[at, a, b], return_index=True)
    at, a, b = at[first], a[first], b[first]
    support = sizes.pooled_support[at]
    for rows, part, same in _pair_splits(studies, sizes.pooled, at, a, b):
        own = np.empty(len(part.glass))
        own[same] = support[rows]
        if clustering in ("single", "nj"):
            low[cells[rows]], high[cells[rows]] = (end[same] for end in part.interval(own))
        exact[cells[rows]] = part[same].fits_table(times[at[rows], a[rows], b[rows]])
    most = studies.designs[0].max(axis=0)
    exact[cells] &= np.maximum(most[a], most[b]) <= MAX_LINEAGES
    return replace(
        dates,
        low=low.reshape(sets, splits),
        high=np.maximum(high.reshape(sets, splits), tree.heights),
        exact=exact.reshape(sets, splits) & (not approximate),
    )


def _pair_splits(studies: Studies, size: Floats, sets: Ints, a: Ints, b: Ints) -> Iterator[tuple[slice, Splits, Ints]]:
    """These pairs of species in pieces: which of them, the distinct splits among those, and each one's split."""
    counts, factors, loci = studies.designs
    samples, sample = np.unique(counts.T, return_inverse=True)
    kinds, kind = np.unique(factors, return_inverse=True)
    shape = len(samples), len(samples), len(kinds)
    step = max(1, _CELLS_AT_ONCE // (len(factors) * len(samples)))
    for start in range(0, len(sets), step):
        rows = slice(start, start + step)
        codes = np.ravel_multi_index((sample[a[rows]], sample[b[rows]], kind), shape)
        used = np.flatnonzero(np.bincount(codes.ravel()))
        cells = np.searchsorted(used, codes) + len(used) * np.arange(len(codes))[:, None]
        n_a, n_b, factor = np.unravel_index(used, shape)
        totals = np.bincount(cells.ravel(), loci[sets[rows]].ravel(), len(codes) * len(used)).reshape(-1, len(used))
        shared = totals.astype(np.float64) * (samples[n_a] * samples[n_b] > 0)
        glass = studies.least[sets[rows], a[rows], b[rows]]
        first, same = distinct_rows(np.column_stack([sets[rows], glass, shared]))
        sizes, sides = size[sets[rows]][first], []
        for pmf in (_sampled(samples[n_a]), _sampled(samples[n_b])):
            sides.append(Side(np.broadcast_to(pmf, (len(first), *pmf.shape)), np.zeros(len(first)), sizes))
        yield rows, Splits(glass[first], sizes, sides[0], sides[1], shared[first], kinds[factor]), same
