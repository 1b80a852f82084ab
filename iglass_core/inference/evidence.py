"""Whether the minima behave as the model says. Each test gives the chance of evidence so strong on true trees.

Under the model the loci's first times at a split arrive like radioactive decays: each gap between them, times the
number of loci still waiting, is exponential with the same mean. More lineages only narrow the lowest gaps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._support.checks import Floats, Ints
from .clustering import Hierarchy
from .sizes import Risks, Sizes
from .studies import Flags, Studies

#: A data set fails a test below this chance.
LEVELS = {"zeros": 0.04, "crowding": 0.004, "ties": 0.002, "rates": 0.003}
MIN_LOCI = 4
_LARGE_ROOT = 200
_ORDINARY = 0.003  # a root size with a higher chance is no evidence
_LOWEST = (3, 8, 20, 50)
_ROUNDING = (0.0004, 0.05)  # in coalescent units, a step that always counts as rounding and one that never does
#: In steps: the distances within which two times tie, and are close. True trees tie in 24% of close pairs.
TIE_REACH = np.array([2.5, 10.5])
_TIED_SHARE = 0.3
_MOST_PAIRS = 200  # many pairs share their times, so no number of them counts for more
_MOST_STEPS = 1e8


@dataclass(frozen=True, eq=False)
class Arrivals:
    """The loci's first times at each split of `tree`: `firsts` (sets, splits, loci), inf where a clade is missing."""

    firsts: Floats
    factors: Floats
    tree: Hierarchy

    @cached_property
    def order(self) -> Ints:
        """The loci, earliest first."""
        return np.argsort(self.firsts, axis=2)

    @cached_property
    def times(self) -> Floats:
        """The first times, earliest first."""
        return np.take_along_axis(self.firsts, self.order, axis=2)

    @cached_property
    def count(self) -> Ints:
        """The number of gaps at each split."""
        return np.isfinite(self.firsts).sum(axis=2) - 1

    @property
    def median(self) -> Floats:
        return np.take_along_axis(self.times, (self.count[..., None] + 1) // 2, axis=2)[..., 0]

    @cached_property
    def waiting(self) -> Floats:
        """The loci that wait through each gap, weighted by their rates of coalescence."""
        rates = np.isfinite(self.times) / self.factors[self.order]
        return np.cumsum(rates[..., ::-1], axis=2)[..., -2::-1]

    @cached_property
    def gaps(self) -> Floats:
        """Each gap times the loci that wait through it; 0 past the last."""
        return np.diff(np.where(np.isfinite(self.times), self.times, 0.0), axis=2).clip(0.0) * self.waiting

    @cached_property
    def _sums(self) -> Floats:
        return np.pad(np.cumsum(self.gaps, axis=2), ((0, 0), (0, 0), (1, 0)))

    def total(self, gaps: Ints | int) -> Floats:
        """The sum of the lowest `gaps` gaps at each split, or of all if there are fewer."""
        at = np.clip(gaps, 0, self.count.clip(0))
        return np.take_along_axis(self._sums, at[..., None], axis=2)[..., 0]

    @cached_property
    def own(self) -> Ints:
        """The number of gaps that end below the next split, and so lie in one population."""
        return (self.times[..., 1:] < self.tree.ends[:, self.tree.order.shape[1] :, None]).sum(axis=2)


def zeros(arrivals: Arrivals) -> Floats:
    """For each split, the chance of an earliest time so near to 0 even if the split were at 0, as it rarely is.

    Programs give identical sequences a tiny distance in place of 0, so the measure is the loci's median time.
    Fewer than 20 loci count as 20.
    """
    floor = zero_floor(arrivals)
    return 1 - (1 - LEVELS["zeros"]) ** np.divide(arrivals.times[..., 0], floor, out=0 * floor, where=floor > 0)


def zero_floor(arrivals: Arrivals) -> Floats:
    """For each split, the time below which its earliest counts as 0."""
    return -np.log2(1 - LEVELS["zeros"]) * arrivals.median / (arrivals.count + 1).clip(20)


def crowding(arrivals: Arrivals, risk: Risks) -> Floats:
    """For each split, whether the lowest gaps are wider than the next ones, as when error smears the edge at τ.

    Only gaps within one population are compared, so uneven sizes raise no alarm. The lowest k of m gaps take a
    Beta(k, m − k) share of their sum.
    """
    from scipy.special import betainc

    chance, tests = np.ones(arrivals.own.shape), np.zeros(arrivals.own.shape)
    for lowest in _LOWEST:
        window = np.minimum(arrivals.own, 6 * lowest + 10)
        usable = (window >= 2 * lowest) & (arrivals.total(window) > 0)
        if usable.any():
            rest = 1 - arrivals.total(lowest)[usable] / arrivals.total(window)[usable]
            chance[usable] = np.minimum(chance[usable], betainc(window[usable] - lowest, lowest, rest))
            tests += usable
    chance = np.where(tests > 0, chance * tests.sum(axis=1, keepdims=True), 1.0).clip(max=1.0)
    chance[:, -1] = np.minimum(chance[:, -1], _root_crowding(arrivals, risk))
    return chance


def _root_crowding(arrivals: Arrivals, risk: Risks) -> Floats:
    """A keener test for few loci, at the root. Unequal rates widen its lowest gaps and make its population look large.

    The gaps' shares say nothing of their sum, so the two chances multiply. But the root may truly be large, so its
    size counts for no more than `_LARGE_ROOT` over the number of gaps: the more loci, the more a false alarm costs.
    """
    from scipy.special import betainc, ndtr

    exposure, merges = risk.exposure.sum(axis=2), risk.merges.sum(axis=2)
    gaps, count = arrivals.gaps[:, -1], arrivals.count[:, -1]
    below = merges[:, :-1].sum(axis=1) - (arrivals.count.shape[1] - 1)  # less those that set a split
    chance, used = np.ones(len(gaps)), (count >= 5) & gaps.any(axis=1) & (below > 0)
    gaps, count, exposure = gaps[used], count[used], exposure[used]
    # The mean of −log(rank) over the gaps, weighted by their widths, is about log-normal.
    scores = -np.log((np.arange(gaps.shape[1]) + 0.5) / count[:, None]).clip(max=0)
    mean, square = scores.sum(axis=1) / count, (scores**2).sum(axis=1) / count
    spread = np.sqrt((square / mean**2 - 1) / (count + 1))
    shape = ndtr(-np.log((scores * gaps).sum(axis=1) / gaps.sum(axis=1) / mean) / spread - spread / 2)
    size = betainc(below[used], merges[used, -1] - 1, exposure[:, :-1].sum(axis=1) / exposure.sum(axis=1))
    chance[used] = shape * np.maximum(size / _ORDINARY, count / _LARGE_ROOT)
    return chance


def tie_step(sizes: Sizes, precision: float) -> Floats:
    """For each data set, the coarsest step in times that counts as rounding, as far as the scale is known."""
    pooled = np.nan_to_num(sizes.pooled, nan=1.0)
    finest = _ROUNDING[0] * np.fmin(pooled, 10 * sizes.branches.min(axis=1))
    return np.where(precision > _ROUNDING[1] * pooled, finest, np.maximum(precision, finest))


def close_pairs(studies: Studies, step: Floats, reaches: Floats) -> Ints:
    """How many pairs of a data set's coalescences lie within each of `reaches` steps, shaped (sets, reaches).

    The youngest are left out: they crowd against 0 on true trees too.
    """
    sets = studies.tree // studies.loci
    times = studies.gaps / step[sets]
    used = (times > 2 * TIE_REACH[1]) & (times < _MOST_STEPS)
    sets = sets[used]
    line = np.sort(times[used] + sets * 2 * _MOST_STEPS)
    later = (np.searchsorted(line, line + reach) - np.arange(len(line)) - 1 for reach in reaches)
    return np.array([np.bincount(sets, count, studies.sets) for count in later], dtype=np.int64).T


def ties(studies: Studies, step: Floats) -> Floats:
    """For each data set, whether coalescences tie more often than rounding explains, as counts of mutations do.

    On true trees, pairs of times that tie to within rounding are a fixed share of those that are merely close.
    """
    from scipy.special import betainc

    tied, close = close_pairs(studies, step, TIE_REACH).T
    weight = _MOST_PAIRS / close.clip(_MOST_PAIRS)
    return np.where(tied > 0, betainc(tied.clip(1) * weight, (close - tied) * weight + 1, _TIED_SHARE), 1.0)


def rate_scores(risk: Risks, sizes: Sizes, tree: Hierarchy) -> tuple[Floats, Floats, Flags]:
    """How late each locus's coalescences are below the root split and above it, and whether it shows both.

    Below, it is the exposure less the coalescences, summed over branches. Above, it is the exposure as a normal score
    (Wilson–Hilferty), which under the model is independent of all that went before, whatever the tree and its sizes.
    """
    size = np.nan_to_num(sizes.branches, nan=1.0)
    late = risk.exposure / size[..., None] - risk.merges
    depth = 1 + np.pad(tree.heights, ((0, 0), (tree.order.shape[1], 0))) / size
    below = np.einsum("sbl,sb->sl", late[:, :-1], np.sqrt(depth[:, :-1]))
    merges = risk.merges[:, -1].clip(1)
    above = (np.cbrt(risk.exposure[:, -1] / size[:, -1:] / merges) - 1 + 1 / (9 * merges)) * 3 * np.sqrt(merges)
    return below, above, (risk.merges[:, -1] > 0) & (risk.exposure[:, :-1] > 0).any(axis=1)


def rates(below: Floats, above: Floats, usable: Flags) -> Floats:
    """For each data set, whether the two scores rise together, by their rank correlation."""
    from scipy.special import ndtr

    n = usable.sum(axis=1)
    x, y = (
        (_ranks(np.where(usable, score.round(8), np.inf)) - (n[:, None] - 1) / 2) * usable for score in (below, above)
    )
    spread = np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
    return ndtr(-(x * y).sum(axis=1) / spread.clip(1e-9) * np.sqrt((n - 1).clip(0)))


def _ranks(values: Floats) -> Floats:
    """Each row's ranks from 0, with equal values sharing their mean."""
    order = np.argsort(values, axis=1)
    rising = np.take_along_axis(values, order, axis=1)
    new = np.pad(rising[:, 1:] != rising[:, :-1], ((0, 0), (1, 0)), constant_values=True).ravel()
    run = np.cumsum(new) - 1
    means = np.flatnonzero(new) % values.shape[1] + (np.bincount(run) - 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, means[run].reshape(values.shape), axis=1)
    return ranks
