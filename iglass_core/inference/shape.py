"""How far a split's mean time lies above the split, judged from the shape of its times.

A pair's true time is Y = τ + Exp(N), so the mean less N is τ. It is seen with a gamma error whose mean is Y and whose
variance grows as Y^p: p = 1 for counted mutations, 2 for unequal rates. The splits share p and the amount of error,
and their sizes N are log-normal about a common one. All of these are integrated out on grids.
"""

from dataclasses import dataclass

import numpy as np

from ..cache import cached
from ..checks import Floats

_CELLS = 48  # values of τ
_POWERS = np.array([1.0, 1.5, 2.0])
_ERRORS = np.arange(0.025, 1.3, 0.05)  # the error's deviation at the mean, over the unit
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


@cached
def _bin_chances(power: int, mixture: Mixture) -> Floats:
    """The chance of each bin, shaped (powers, errors, excesses, bins)."""
    from scipy.special import gammainc

    edges, excess = bin_edges(power), _excesses(power)[:, None]
    cells = np.append(1 - excess[-1], edges[edges > 1 - excess[-1] + 1e-9])
    beyond = sum(share * np.exp(-(cells - 1 + excess).clip(0) / (factor * excess)) for factor, share in mixture)
    true = -np.diff(beyond, append=0.0)
    middles = cells + np.diff(cells, append=2 * cells[-1] - cells[-2]) / 2
    variance = ((_ERRORS[:, None] * 2 ** (power / 2)) ** 2 * middles ** _POWERS[:, None, None])[..., None]
    # Far from its mean the gamma distribution is 0 or 1, and slow to compute.
    shape, x = np.broadcast_arrays(middles[:, None] ** 2 / variance, edges * middles[:, None] / variance)
    near = np.abs(x - shape) < 6 * np.sqrt(shape) + 6
    under = (x > shape).astype(np.float64)
    under[near] = gammainc(shape[near], x[near])
    seen = true @ np.diff(under, prepend=0.0, append=1.0).clip(0)
    return (1 - _STRAY) * seen + _STRAY / seen.shape[-1]


@cached
def _log_chances(power: int, mixture: Mixture) -> Floats:
    return np.log(_bin_chances(power, mixture))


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
        """Shaped (powers, errors, excesses), with a largest value of 1."""
        # Times of 0 stand for all that are too short for one mutation: up to half of the next time that is common.
        edges, total = bin_edges(self.power), np.cumsum(self.shares)
        step = edges[min(np.searchsorted(total, 1.5 * total[0]), len(edges) - 1)]
        zero = int(np.searchsorted(edges, step / 2)) + 1 if total[0] > 0 and edges[0] < 0.1 else 1
        logs = _log_chances(self.power, mixture)[..., zero:] @ self.shares[zero:]
        logs += np.log(_bin_chances(self.power, mixture)[..., :zero].sum(axis=-1)) * total[zero - 1]
        return np.exp((logs - logs.max()) / (1 / self.loci + 1 / _MOST_LOCI))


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

    def parts(k: int) -> tuple[Floats, Floats, Floats]:
        error_prior = _cell_masses(_ERRORS * units[k], levels + trends[:, k, None], _ERROR_SLACK)
        spreads = np.sqrt(_SPREADS**2 + 1 / shapes[k].loci)[:, None]
        size_prior = _cell_masses(shapes[k].excesses, centres, spreads).reshape(-1, _CELLS)
        fit = (error_prior @ shapes[k].likelihood(mixture)).reshape(-1, _CELLS)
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
