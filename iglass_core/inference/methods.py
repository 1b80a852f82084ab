"""Each method on a batch of data sets, and the choice that `auto` makes between them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._support.checks import Ints
from .clustering import cluster
from .corrections import Dates, Progress, nodewise, uncorrected
from .evidence import LEVELS, MIN_LOCI, zeros
from .mean import mean_dates
from .minima import Minima
from .pairwise import pairwise
from .sizes import Sizes

METHODS = ("auto", "nodewise", "pairwise", "approximate", "glass", "mean")
CLUSTERED = ("pairwise", "approximate", "glass")
_SIZE_RATIO = 2.0


def population_sizes(minima: Minima, size: float | None, fit: bool = True) -> Sizes:
    """The known `size`, or else estimates; NaN where the data give none.

    Without a clock no time is at risk, and the mean-based fit gives them. If not `fit`, 1 stands for its result.
    """
    studies = minima.studies
    if size is not None:
        return Sizes.known(size, studies)
    if studies.depths is None:
        return minima.sizes
    counts = studies.counts[0]
    spare = counts.sum() - counts.any(axis=1).sum() - (studies.species - 1)
    fitted = 0.0 if spare < 1 else float(np.nanmedian(mean_dates(studies, None).size)) if fit else 1.0
    return Sizes.known(fitted or np.nan, studies, support=min(spare, 25))


def contrary_size(minima: Minima, size: float, from_means: bool) -> float | None:
    """The trees' own population size, if it is so far from the given `size` that one of them must be wrong.

    That takes `MIN_LOCI` loci and a ratio beyond `_SIZE_RATIO`, with two standard errors to spare.
    """
    if minima.studies.loci < MIN_LOCI:
        return None
    if from_means:
        sizes = mean_dates(minima.studies, None).size
        own, support = np.median(sizes[sizes > 0]) if (sizes > 0).any() else np.nan, min(minima.studies.loci, 25)
    else:
        own, support = minima.sizes.pooled.mean(), minima.sizes.pooled_support.mean()
    return float(own) if abs(np.log(own / size)) > np.log(_SIZE_RATIO) + 2 / np.sqrt(support) else None


def from_minima(
    minima: Minima, sizes: Sizes, method: str, clustering: str = "single", progress: Progress = None
) -> Dates:
    """The dates of any method but "auto" and "mean". All but "glass" need sizes."""
    studies = minima.studies
    if method == "nodewise":
        return nodewise(studies, minima.tree, sizes, progress)
    if method == "glass":
        tree = minima.tree if clustering == "single" else cluster(studies.least, studies.least, clustering)
        return uncorrected(tree, sizes.pooled)
    return pairwise(studies, sizes, method == "approximate", clustering, progress)


def without_zeros(dates: Dates, minima: Minima) -> Dates:
    """`dates` of the GLASS tree's splits, undated where the minimum is about 0, as identical sequences make it."""
    zero = (zeros(minima.arrivals) < LEVELS["zeros"]) & (minima.studies.loci > 1)
    return replace(dates, dated=dates.dated & ~zero, high=np.where(zero, np.nan, dates.high))


def auto(whole: Minima) -> Iterator[tuple[Ints, str, Dates]]:
    """What `infer` does by default, for each of many separate data sets: which ones, their method and their dates."""
    screened = whole.without(whole.outliers())
    scaled = np.isfinite(screened.sizes.pooled)
    for method, sets in (("nodewise", scaled & screened.sound), ("glass", ~scaled)):
        if sets.any():
            minima = screened if sets.all() else Minima(screened.studies.select(np.flatnonzero(sets)))
            yield np.flatnonzero(sets), method, without_zeros(from_minima(minima, minima.sizes, method), minima)
    for one in np.flatnonzero(scaled & ~screened.sound)[:, None]:
        minima = Minima(whole.studies.select(one))
        yield one, "mean", mean_dates(minima.without(minima.far_outliers()).studies, None)


def blurred(dates: Dates, minima: Minima, error: float) -> Dates:
    """`dates` with intervals that allow for this `error` of rounding in each minimum; none grows past its minimum."""
    glass = dates.tree.least(minima.studies.least)
    high = np.maximum(dates.high, np.minimum(dates.high + error, glass))
    return replace(dates, low=(dates.low - error).clip(0), high=high)
