"""How far a split's mean time lies above the split, judged from the shape of its times.

A pair's true time is Y = τ + Exp(N), so the mean less N is τ. It may also start slowly, as when a large population
soon gives way to a small one. It is seen with an error whose mean is Y and whose variance grows as Y^p: p = 1 for
counted mutations (Poisson), 2 for unequal rates (gamma), 1.5 for both. The splits share p and the amount of error,
and their sizes N are log-normal about a common one. All of these are integrated out on grids.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._support.cache import cached
from .._support.checks import Floats

_CELLS = 48  # values of τ
_POWERS = np.array([1.0, 1.5, 2.0])
_ERRORS = np.arange(0.025, 1.3, 0.05)  # the error's deviation at the mean, over the unit
_SLOWER = 10.0
_STARTS = (0.0, 0.7, 1.8)  # how long a slow start lasts, in units of the later size
_START_PRIOR = np.array([0.92, 0.05, 0.03])
_STRAY = 0.002  # the share of times that follow no model
_ERROR_SLACK = 0.15  # in the logarithm of a split's error about the shared one
_SPREADS = np.array([0.05, 0.3, 0.6, 1.0])  # in the logarithm of the sizes
_SPREAD_PRIOR = np.array([0.55, 0.15, 0.15, 0.15])
_MOST_LOCI = 400  # the model is rough, so no number of loci counts for more than this

Mixture = tuple[tuple[float, float], ...]
"""Each size factor, over their mean, with its share of the loci."""


def unit_power(spread: Floats) -> list[int]:
    """The k for which 2^(k/2) is nearest to each `spread`, a standard deviation over a mean."""
    return np.round(2 * np.log2(spread.clip(2.0**-12, 4.0))).astype(int).tolist()


@cached
def bin_edges(power: int) -> Floats:
    """The edges between the bins of time over mean time: `_CELLS` even ones up to 1, and wider ones on both sides."""
    unit = 2 ** (power / 2)
    width = min(2.5 * unit, 1.0) / _CELLS
    lowest = 1 - _CELLS * width
    below = lowest - 0.25 * unit * np.arange(8, 0, -1)
    above = 1 + np.cumsum(np.geomspace(width, 2 * unit, 24))
    edges = np.concatenate([below, lowest + width * np.arange(_CELLS + 1), above])
    return edges[edges > 1e-9]


def _excesses(power: int) -> Floats:
    """The values of (mean − τ) / mean, rising."""
    return min(2.5 * 2 ** (power / 2), 1.0) * np.arange(1, _CELLS + 1) / _CELLS


def _survival(waited: Floats, slow: float) -> Floats:
    """P(Y − τ > `waited` · its mean), if coalescence is `_SLOWER` times slower for the first `slow` units."""
    mean = _SLOWER - (_SLOWER - 1) * np.exp(-slow / _SLOWER)
    time = waited.clip(0) * mean
    return np.exp(-time + np.minimum(time, slow) * (1 - 1 / _SLOWER))


def _blur(true: Floats, edges: Floats, unit: float) -> Floats:
    """The chance that each `true` time is seen in each bin, shaped (powers, errors, true times, bins)."""
    from scipy.special import gammainc, ndtr

    def gamma_below(shape: Floats, x: Floats) -> Floats:
        # Wilson and Hilferty's cube root is ten times as quick, and within 0.003 from a shape of 2.
        below = ndtr((np.cbrt(x) / np.cbrt(shape) - 1 + 1 / (9 * shape)) * 3 * np.sqrt(shape))
        shape, x = np.broadcast_arrays(shape, x)
        below[shape < 2] = gammainc(shape[shape < 2], x[shape < 2])
        return below

    variance, true = (_ERRORS[:, None, None] * unit) ** 2, true[:, None]
    counts = 1 - gamma_below(edges / variance + 0.5, true / variance)  # the Poisson distribution, made continuous
    rates = gamma_below(1 / variance, edges / true / variance)
    return np.diff([counts, (counts + rates) / 2, rates], prepend=0.0, append=1.0).clip(0)


@cached
def _log_chances(power: int, mixture: Mixture) -> NDArray[np.float32]:
    """The logarithm of the chance of each bin, shaped (starts, powers, errors, excesses, bins)."""
    edges, excess = bin_edges(power), _excesses(power)[:, None]
    cells = np.append(1 - excess[-1], edges[edges > 1 - excess[-1] + 1e-9])
    waited = (cells - 1 + excess) / excess
    beyond = [sum(share * _survival(waited / factor, slow / factor) for factor, share in mixture) for slow in _STARTS]
    middles = cells + np.diff(cells, append=2 * cells[-1] - cells[-2]) / 2
    true = -np.diff(np.array(beyond), append=0.0).astype(np.float32)
    seen = (true + 1e-12)[:, None, None] @ (_blur(middles, edges, 2 ** (power / 2)).astype(np.float32) + 1e-12)
    return np.log((1 - _STRAY) * seen + _STRAY / seen.shape[-1], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Shape:
    """One split's times over `loci` loci: their `mean`, and the `shares` in each bin of ``bin_edges(power)``."""

    mean: float
    power: int
    shares: Floats
    loci: int

    @property
    def unit(self) -> float:
        """About the standard deviation of the times."""
        return self.mean * 2 ** (self.power / 2)

    @property
    def excesses(self) -> Floats:
        """The values of mean − τ on the grid."""
        return self.mean * _excesses(self.power)

    def likelihood(self, mixture: Mixture) -> Floats:
        """Shaped (powers, errors, excesses), up to a factor."""
        # Times of 0 stand for all that are too short for one mutation: up to half of the next time that is common.
        edges, total = bin_edges(self.power), np.cumsum(self.shares)
        step = edges[min(np.searchsorted(total, 1.5 * total[0]), len(edges) - 1)]
        zero = int(np.searchsorted(edges, step / 2)) + 1 if total[0] > 0 and edges[0] < 0.1 else 1
        table = _log_chances(self.power, mixture)
        logs = (
            np.einsum("...b,b", table[..., zero:], self.shares[zero:])
            + np.log(np.exp(table[..., :zero]).sum(axis=-1)) * total[zero - 1]
        )
        return np.tensordot(_START_PRIOR, np.exp((logs - logs.max()) / (1 / self.loci + 1 / _MOST_LOCI)), 1)


def _cell_masses(values: Floats, centres: Floats, deviations: Floats | float) -> Floats:
    """The log-normal mass (..., values) nearest to each of the evenly spaced `values`; the first takes all below."""
    from scipy.special import ndtr

    tops = np.log(values + (values[1] - values[0]) / 2)
    return np.diff(ndtr((tops - centres[..., None]) / np.asarray(deviations)[..., None]), prepend=0.0) + 1e-9


def excess_posteriors(shapes: list[Shape], within: Floats, errors: Floats, mixture: Mixture) -> Floats:
    """The posterior of each split's `excesses` (splits, cells).

    `within` holds the mean times within species, which are sizes themselves, and `errors` their relative errors.
    """
    means, units = np.array([(shape.mean, shape.unit) for shape in shapes]).T
    levels = np.log(units).mean() + np.linspace(-4.5, 1.0, 45)
    centres = np.log(np.quantile(units, 0.25)) + np.linspace(-4.0, 1.5, 80)
    trends = _POWERS[:, None] / 2 * (np.log(means) - np.log(means).mean())

    likelihoods = [shape.likelihood(mixture) for shape in shapes]

    def parts(k: int) -> tuple[Floats, Floats, Floats]:
        error_prior = _cell_masses(_ERRORS * units[k], levels + trends[:, k, None], _ERROR_SLACK)
        spreads = np.sqrt(_SPREADS**2 + 1 / shapes[k].loci)[:, None]
        size_prior = _cell_masses(shapes[k].excesses, centres, spreads).reshape(-1, _CELLS)
        fit = (error_prior @ likelihoods[k]).reshape(-1, _CELLS)
        return fit, size_prior, fit @ size_prior.T

    # Living species may all differ from their ancestors, so together they count for no more than four.
    variance = _SPREADS[:, None, None] ** 2 + errors**2
    tips = -((np.log(within) - centres[:, None]) ** 2 / variance + np.log(variance)).sum(axis=-1) / 2
    sizes = np.log(_SPREAD_PRIOR)[:, None] + centres + tips * min(1.0, 4 / max(len(within), 1))
    joint = np.tile(levels / 2, len(_POWERS))[:, None] + sizes.ravel()
    for k in range(len(shapes)):
        joint += np.log(parts(k)[2])
    joint = np.exp(np.maximum(joint - joint.max(), -200))

    posteriors = np.empty((len(shapes), _CELLS))
    for k in range(len(shapes)):
        fit, size_prior, own = parts(k)
        posteriors[k] = (fit * (joint / own @ size_prior)).sum(axis=0)
    return posteriors / posteriors.sum(axis=1, keepdims=True)
