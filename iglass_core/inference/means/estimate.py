"""The mean-based estimate: the mean time between two clades, less the mean wait in their ancestor.

The idea is that of iSTEAC (Helmkamp, Jewett & Rosenberg 2012). Error in the gene trees and unequal rates leave a mean
where it is, while they drag a minimum down. docs/methods.md has the model.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._support.checks import Floats
from ...two_species.splits import TAIL
from ..dates import Dates
from ..hierarchy import Hierarchy
from ..studies import Flags
from ..topology.quartets import unsorted
from .branches import Branches
from .histograms import Moments, evened, histograms
from .histories import Mixture
from .lineage_rates import LineageRates
from .normals import quantiles
from .posterior import Posterior, posteriors
from .sizes import ancestral_sizes

_UNDATED = 0.1  # a split that is at 0 with this probability has no date
_ZERO = 0.03  # a τ below this share of the mean time counts as 0
_FLOW_ERROR = 0.03  # the relative error that the unknown course of gene flow adds to a date
_LONE_ERROR = 0.3  # the relative error of a time that only one locus gives
_SKEWED = 1.1  # Student's interval of a mean of skewed times is too short by about this factor
_PULL = 2.5  # in mutations: the error that a prior on the gene trees may leave in every time
_MOST_PULL = 0.18  # the most that this may be, as a share of the mean time
_Z = 1.959964


class _Split(NamedTuple):
    """One split's τ and mean wait with their intervals, and the error that τ inherits from the mean time."""

    low: float = 0.0
    tau: float = 0.0
    high: float = np.nan
    least_wait: float = np.nan
    wait: float = np.nan
    most_wait: float = np.nan
    inherited: float = 0.0
    dated: bool = False
    flow: bool = False


def mean_dates(
    branches: Branches,
    quartets: Floats,
    factors: Floats,
    rates: LineageRates | None,
    size: float | None,
    smoothed: bool,
    root: bool,
) -> Dates:
    """Date one tree.

    `quartets` holds the loci for each arrangement around each split's branch, and `factors` are the loci's
    relative population sizes, `rates` the lineages' if there is no exact clock, and `size`
    the known size, if any. The gene trees are `smoothed` if a prior may have pulled their times up. Unless the
    `root` is where a clock puts it, it has no date.
    """
    pairs, count = branches.pairs, branches.pairs.splits
    times = pairs.time if rates is None else evened(branches)
    moments = Moments.of(pairs, times)
    factor = np.where(moments.loci > 0, pairs.present @ factors, np.nan) / moments.loci.clip(1)
    tip_sizes = np.where(moments.mean > 0, moments.mean / factor, np.nan)[count:]
    within = _within_species(moments, tip_sizes * factors.mean(), count)

    shapes, splits = histograms(pairs, times, moments, unsorted(quartets)), [_Split()] * count
    for k, posterior in zip(shapes, posteriors(list(shapes.values()), *within, _mixture(factors)), strict=True):
        if size and posterior.flow <= 0.5:
            splits[k] = _with_known_wait(moments, k, size * factor[k])
        else:
            splits[k] = _fitted(moments, k, posterior, smoothed)

    columns = np.array(splits, dtype=np.float64).T
    (low, tau, high), waits, inherited, (dated, flow) = columns[:3], columns[3:6], columns[6], columns[7:] > 0
    scales = tau * moments.error[:count]
    shared = moments.residuals[:count] * np.divide(inherited, scales, out=np.zeros(count), where=scales > 0)[:, None]
    covariance = shared @ shared.T
    if rates is not None:
        low = (tau - np.hypot(tau - low, tau * np.expm1(-rates.reach[0]))).clip(0)
        high = tau + np.hypot(high - tau, tau * np.expm1(rates.reach[1]))
        low, tau, high, waits = (part * rates.factors for part in (low, tau, high, waits))
        covariance += rates.covariance
    dated[-1] &= root
    tree = _in_order(pairs.tree, tau, dated)
    waits[:, -1] *= 1.0 if root else np.nan
    high = np.minimum(high, tree.lowered(np.where(dated, high, np.inf)[None])[0])  # no split is older than its parent
    sizes = np.full((3, count), size) if size else ancestral_sizes(tree, waits / factor[:count], moments.loci[:count])
    return Dates(
        tree,
        np.minimum(low, tree.heights),
        np.maximum(high, tree.heights),
        sizes[None, 1],
        exact=np.zeros((1, count), dtype=bool),
        dated=dated[None],
        size_interval=sizes[::2, None],
        tip_sizes=tip_sizes[None],
        flow=flow[None],
        covariance=covariance,
    )


def _mixture(factors: Floats) -> Mixture:
    kinds, counts = np.unique(factors, return_counts=True)
    return tuple(zip((kinds / factors.mean()).tolist(), (counts / len(factors)).tolist(), strict=True))


def _within_species(moments: Moments, sizes: Floats, splits: int) -> tuple[Floats, Floats]:
    """The known `sizes` of living species, and their relative errors."""
    known = np.flatnonzero(np.isfinite(sizes))
    groups = splits + known
    return sizes[known], np.maximum(moments.error[groups] / moments.mean[groups], 0.5 / np.sqrt(moments.loci[groups]))


def _mean_error(moments: Moments, k: int, level: float = 1 - TAIL) -> float:
    """The deviation of the normal distribution that has Student's quantile of split k's mean at this `level`."""
    from scipy.special import ndtri, stdtrit

    if moments.loci[k] < 2:
        return _LONE_ERROR * moments.mean[k]
    return moments.error[k] * stdtrit(moments.loci[k] - 1, level) / ndtri(level)


def _with_known_wait(moments: Moments, k: int, wait: float) -> _Split:
    """The mean less the wait, with Student's interval."""
    tau, reach = max(moments.mean[k] - wait, 0.0), _Z * _mean_error(moments, k)
    dated = tau > 1.281552 * _mean_error(moments, k, 1 - _UNDATED)
    return _Split(max(tau - reach, 0.0), tau, tau + reach, wait, wait, wait, reach / _Z, dated)


def _fitted(moments: Moments, k: int, posterior: Posterior, smoothed: bool) -> _Split:
    """The posterior's summary, widened by the error of the mean.

    The fit takes the mean as known. That is right for the part of its error that the waits make, since the wait that
    is fitted is these loci's own. The rest of the error is noise, and τ inherits it.
    """
    mean, flow, weights = moments.mean[k], posterior.flow > 0.5, posterior.weights
    cell = np.full(len(weights), (posterior.waits[1] - posterior.waits[0]) / 12**0.5)
    spread = moments.deviation[k] / mean if moments.loci[k] > 1 and not flow else np.inf
    noise = 1 - (posterior.waits / max(spread, 1e-12)).clip(max=1) ** 2
    error = _SKEWED * _mean_error(moments, k)
    variance = cell**2 + noise * (error / mean) ** 2 + flow * (_FLOW_ERROR * posterior.taus) ** 2
    low, tau, high = quantiles(posterior.taus, np.sqrt(variance), weights, [TAIL, 0.5, 1 - TAIL]).clip(0)
    if smoothed:
        low = max(tau - np.hypot(tau - low, _Z * min(_PULL * posterior.step, _MOST_PULL)), 0.0)
    waits = quantiles(posterior.waits, cell, weights, [TAIL, 0.5, 1 - TAIL]).clip(cell[0] / 10)
    dated = weights[posterior.taus < _ZERO].sum() < _UNDATED
    return _Split._make([*(mean * np.append([low, tau, high], waits)), error * np.sqrt(weights @ noise), dated, flow])


def _in_order(tree: Hierarchy, times: Floats, dated: Flags) -> Hierarchy:
    """`tree` with these times, where a split that is older than its parent meets it halfway."""
    raised = tree.raised(times[None])
    return replace(tree, heights=(raised + tree.lowered(np.where(dated, times, raised))) / 2)
