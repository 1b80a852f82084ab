"""Newton's method for many small fits at once, each climbing to a local maximum.

It moves in t = −log(1 − c), where the ridges of a nearly saturated tree are straight.
"""

import numpy as np
from numpy.typing import NDArray

from .._support.checks import Floats
from .site_likelihood import EDGES, SiteLikelihood

SATURATED = 32.0
"""A length at which a branch carries nothing that float64 can see."""

_MAX_STEPS = 200
_MAX_HALVINGS = 30
_STRIDE = 2.0  # the longest step
_NOISE = 1e-15  # the rounding error of a log-likelihood, as a share of it
_SETTLED = 1e-5  # a step of less than this share of each length leaves an error near its square
_FLAT = 1e-9  # a curvature, beside ones of 1, that counts as none
_NEAR = 0.1  # of the mean length: this close to a known maximum, a climb would end there
_FAINT = 10.0  # lengths beyond this count as alike when two trees are compared


def climb(
    model: SiteLikelihood, lengths: Floats, frequencies: Floats, known: Floats | None = None
) -> tuple[Floats, Floats]:
    """The log-likelihoods and lengths at the maxima reached from `lengths`.

    A climb that nears its row of `known`, a maximum found before, is given up and has the value NaN.
    """
    lengths, values = lengths.copy(), model.value(-np.expm1(-lengths), frequencies)
    rows = np.arange(len(lengths))
    for _ in range(_MAX_STEPS):
        if not rows.size:
            break
        here, data, before = lengths[rows], frequencies[rows], values[rows]
        step = _direction(here, *model.derivatives(-np.expm1(-here), data))
        noise = _NOISE * np.abs(before)
        lengths[rows], values[rows] = _search(model, here, step, data, before - noise)
        if known is not None:
            goal = np.minimum(known[rows], _FAINT)
            distance = np.abs(np.minimum(lengths[rows], _FAINT) - goal).max(axis=1)
            values[rows[distance < _NEAR * np.minimum(goal.mean(axis=1), 1)]] = np.nan
        rows = rows[(np.abs(step) > _SETTLED * here).any(axis=1) & (values[rows] > before + 20 * noise)]
    return values, lengths


def _direction(lengths: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Newton's step in t from the derivatives in c. A branch that is bound for 0 on its own account goes there."""
    kept = np.exp(-lengths)
    gradient = gradient * kept
    own = curvature.diagonal(axis1=1, axis2=2) * kept**2
    size = np.maximum(own + np.abs(gradient), 1e-20)
    free = lengths * size + gradient > 0
    scale = free / np.sqrt(size)
    matrix = curvature * (scale * kept)[:, :, None] * (scale * kept)[:, None]
    matrix[:, range(EDGES), range(EDGES)] = np.where(free, (own + gradient) / size + _FLAT, 1)
    slope = gradient * scale
    step, concave = _solve(matrix, slope)
    if not concave.all():
        values, vectors = np.linalg.eigh(matrix[~concave])
        step[~concave] = np.matvec(vectors, np.vecmat(slope[~concave], vectors) / np.maximum(np.abs(values), _FLAT))
    step *= scale
    step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _STRIDE, 1)
    return np.where(free, step, -lengths)


def _solve(matrix: Floats, vector: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Gauss–Jordan elimination, and which matrices were positive definite: LAPACK would fail the batch for one."""
    system = np.concatenate([matrix.T, vector.T[:, None]], axis=1)
    definite = np.ones(len(matrix), dtype=bool)
    for i in range(EDGES):
        definite &= system[i, i] > _FLAT / 2
        row = system[i, i + 1 :] / np.where(definite, system[i, i], np.inf)
        system[:, i + 1 :] -= system[:, i, None] * row
        system[i, i + 1 :] = row
    return system[:, -1].T, definite


def _search(
    model: SiteLikelihood, lengths: Floats, step: Floats, frequencies: Floats, floor: Floats
) -> tuple[Floats, Floats]:
    """Halve each step until the log-likelihood is at least `floor`."""
    lengths, values = lengths.copy(), floor.copy()
    rows = np.arange(len(lengths))
    for halvings in range(_MAX_HALVINGS):
        trial = (lengths[rows] + step[rows] / 2**halvings).clip(0, SATURATED)
        reached = model.value(-np.expm1(-trial), frequencies[rows])
        good = reached >= floor[rows]
        lengths[rows[good]], values[rows[good]] = trial[good], reached[good]
        rows = rows[~good]
        if not rows.size:
            break
    return lengths, values
