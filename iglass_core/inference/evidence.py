"""Whether the minima behave as the model says. Each test gives the chance of evidence so strong on true trees.

Under the model the loci's first times at a split arrive like radioactive decays: each gap between them, times the
number of loci still waiting, is exponential with the same mean. More lineages only narrow the lowest gaps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..checks import Floats, Ints
from .clustering import Hierarchy
from .sizes import Risks, Sizes
from .studies import Flags, Studies

#: A data set fails a test below this chance.
LEVELS = {"zeros": 0.04, "crowding": 0.004, "ties": 0.002, "rates": 0.003}
MIN_LOCI = 4
_OUTLIER_LEVEL = 0.001
_OUTLIER_GAPS = 40  # against which a lone gap is judged
_SIZE_RATIO = 12.0  # by which a population may be larger than its ancestor and raise no alarm
_LOWEST = (3, 8, 20, 50)
_ROUNDING = (0.0004, 0.02)  # in coalescent units, a step that always counts as rounding and one that never does
#: In steps: the distances within which two times tie, and are close. True trees tie in 24% of close pairs.
TIE_REACH = np.array([2.5, 10.5])
_TIED_SHARE = 0.3
_MOST_PAIRS = 200  # many pairs share their times, so no number of them counts for more
_MOST_STEPS = 1e8


def most_outliers(loci: int) -> int:
    """How many loci may be left out. More than a few are a pattern, which the other tests judge."""
    return 0 if loci < 10 else min(max(loci // 33, 1), 5)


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


def crowding(arrivals: Arrivals) -> Floats:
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
    return np.where(tests > 0, chance * tests.sum(axis=1, keepdims=True), 1.0).clip(max=1.0)


def tie_step(sizes: Sizes, precision: float) -> Floats:
    """For each data set, the coarsest step in times that counts as rounding, as far as the scale is known."""
    pooled = np.nan_to_num(sizes.pooled, nan=1.0)
    finest = _ROUNDING[0] * np.fmin(pooled, 10 * sizes.branches.min(axis=1))
    return np.clip(precision, finest, _ROUNDING[1] * pooled)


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


def outliers(arrivals: Arrivals, most: Ints) -> Flags:
    """The loci (sets, loci), up to `most` (sets,), that stand below the most improbable gap, if there is one.

    A gap is judged against the next ones in the same population. It is also judged against the next ones anywhere,
    with its part below the last split that they cross discounted, in case that population is much the larger.
    """
    times, tree = arrivals.times, arrivals.tree
    sets, splits, loci = times.shape
    rows = np.arange(sets)
    window = np.minimum(arrivals.count, _OUTLIER_GAPS)
    last = np.take_along_axis(times, window.clip(0)[..., None], axis=2)[..., 0]
    ends, parent = tree.ends[:, splits + 1 :], tree.parent[:, splits + 1 :]
    cut, at = np.zeros((sets, splits)), np.tile(np.arange(splits), (sets, 1))
    while (crossed := ends[rows[:, None], at] <= last).any():
        cut[crossed] = ends[rows[:, None], at][crossed]
        at[crossed] = parent[rows[:, None], at][crossed]

    chances = np.ones((sets, most.max(), splits))
    for below in range(most.max()):
        gap, start = arrivals.gaps[..., below], times[..., below].clip(max=cut)
        discounted = gap - np.minimum((cut - start) * arrivals.waiting[..., below], gap) * (1 - 1 / _SIZE_RATIO)
        for width, end in ((gap, np.minimum(window, arrivals.own)), (discounted, window)):
            others, rest = end - below - 1, arrivals.total(end) - arrivals.total(below + 1)
            usable = (others >= 6) & (rest > 0) & (below < most)[:, None]
            chance = (1 + width[usable] / rest[usable]) ** -others[usable]
            chances[:, below][usable] = np.minimum(chances[:, below][usable], chance)
    chances = chances.reshape(sets, -1)
    count, split = np.divmod(chances.argmin(axis=1), splits)
    found = chances.min(axis=1) * splits * most.clip(1) < _OUTLIER_LEVEL
    flags = np.empty((sets, loci), dtype=bool)
    np.put_along_axis(flags, arrivals.order[rows, split], found[:, None] & (np.arange(loci) <= count[:, None]), axis=1)
    return flags


def far_outliers(arrivals: Arrivals) -> Flags:
    """The loci (sets, loci) that stand out even where times carry error.

    One does if it lies farther below the next than that lies below the median, with a margin for few loci. Times are
    compared by their square roots, whose error is about constant.
    """
    sets, _, loci = arrivals.times.shape
    flags = np.zeros((sets, loci), dtype=bool)
    roots = np.sqrt(np.where(np.isfinite(arrivals.times), arrivals.times, 0.0))
    quartiles = np.take_along_axis(roots, arrivals.count.clip(0)[..., None] * [2, 3] // 4, axis=2)
    for below in range(most_outliers(loci)):
        low, next_up = roots[..., below], roots[..., below + 1]
        spread = np.maximum(quartiles[..., 0] - next_up, (quartiles[..., 1] - next_up) / 2)
        margin = 1 + 40 / arrivals.count.clip(1)
        at, split = np.nonzero((arrivals.count >= 9) & (next_up - low > spread * margin) & (spread > 0))
        flags[at[:, None], arrivals.order[at, split, : below + 1]] = True
    return flags & (flags.sum(axis=1, keepdims=True) <= most_outliers(loci))
