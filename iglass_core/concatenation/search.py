"""The search for the highest of a tree's likelihood maxima: where to start, and when to start again.

A wrong tree can explain a common pattern in two ways, or keep either of two close pairs of taxa together, each with
its own maximum; and sparse, nearly saturated data have many. Such rugged fits are climbed again from a few contrasting
starts, and from all of `_STARTS` if those disagree.
"""

import itertools
from collections.abc import Generator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from .._support.checks import Floats, Ints
from .newton import SATURATED, climb
from .parsimony import shape_scores
from .partitions import BLOCKS, PATTERNS, TAXA, characters
from .site_likelihood import EDGES, SiteLikelihood
from .topologies import BRANCHES

T = TypeVar("T")
Steps = Generator[None, None, T]
"""Work that pauses after each batch of fits, and returns its result at the end."""

_BATCH = 96  # fits whose work arrays stay in the processor's cache
_DISTINCT = 1e-8  # a site: log-likelihoods closer than this may lie on one flat ridge
_SCOUTS = 2  # the first of `_STARTS`, which every rugged fit tries

_PAIRS = np.array(list(itertools.permutations(range(TAXA), 2)))
_DIFFER = (PATTERNS[:, _PAIRS[:, 0]] != PATTERNS[:, _PAIRS[:, 1]]).astype(float)
_DISJOINT = (_PAIRS[:, None, :, None] != _PAIRS[:, None]).all(axis=(2, 3))

# Short and long branches in Plackett and Burman's 12-run design, each run followed by its mirror image. Any three
# branches meet in every combination. The slope breaks the symmetries that would hold a climb on a saddle.
_DESIGN = np.array([np.roll([1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0], run)[:EDGES] for run in range(11)] + [[0] * EDGES])
_SLOPE = np.linspace(1.15, 0.85, EDGES)
_STARTS = np.where(np.hstack([_DESIGN, 1 - _DESIGN]).reshape(-1, EDGES), 2.5, 0.1) * _SLOPE


def divergence(frequencies: Floats, states: int) -> Floats:
    """The mean share of sites at which two taxa differ, relative to random sequences: 1 is saturation."""
    return frequencies @ _DIFFER.mean(axis=1) * states / (states - 1)


class Search:
    """Fits of one shape to many rows of 203 pattern frequencies: `begin`, then `deepen`.

    Attributes
    ----------
    values, lengths
        The best log-likelihood a site so far, and its nine lengths t = −log(1 − c).
    """

    def __init__(self, shape: str, states: int, frequencies: Floats) -> None:
        self._model, self._states, self._frequencies = SiteLikelihood.of(shape, states), states, frequencies
        self._apart = (frequencies @ _DIFFER * states / (states - 1)).clip(max=1 - 1e-7)
        self._typical = np.minimum(-np.log1p(-self._apart.mean(axis=1, keepdims=True)) / 3, 0.7)

    def begin(self) -> Steps[None]:
        """Climb from short inner branches, with each tip half as long as the distance to its nearest neighbour."""
        nearest = -np.log1p(-self._apart.reshape(-1, TAXA, TAXA - 1).min(axis=2))
        start = np.hstack([nearest / 2 + 0.05 * self._typical, self._typical * [0.21, 0.2, 0.19]])
        self.values, self.lengths = yield from self._climb(np.arange(len(start)), start, warm_up=3)

    def deepen(self, floors: Floats) -> Steps[None]:
        """Look for higher maxima of the rugged fits, but for those that could not reach their `floors`."""
        rows = np.flatnonzero(
            self._rugged() & (self._reach() > np.maximum(floors - _DISTINCT, self.values + _DISTINCT))
        )
        scouts = np.hstack([self._around_pairs(rows), np.tile(_STARTS[:_SCOUTS], (len(rows), 1, 1))])
        several = yield from self._restart(rows, scouts)
        yield from self._restart(rows[several], _STARTS[None, _SCOUTS:])

    def _around_pairs(self, rows: Ints) -> Floats:
        """Three starts a fit. The taxa are paired off, closest first, and each start is short only between one pair."""
        paths = np.array([[(a in clade) != (b in clade) for clade in BRANCHES[self._model.shape]] for a, b in _PAIRS])
        apart, starts = self._apart[rows], []
        for _ in range(TAXA // 2):
            closest = apart.argmin(axis=1)
            starts.append(np.where(paths[closest], 0.1, 4) * _SLOPE)
            apart = np.where(_DISJOINT[closest], apart, np.inf)
        return np.stack(starts, axis=1)

    def _homoplasy(self) -> Floats:
        """The frequencies of the patterns that need more changes than they have new states; 0 for the others."""
        return self._frequencies * (shape_scores(self._model.shape) >= BLOCKS)

    def _rugged(self) -> NDArray[np.bool_]:
        """Whether one homoplasious pattern holds a large share of the changes, or the data are sparse and saturated."""
        saturation = divergence(self._frequencies, self._states)
        changes = self._frequencies @ shape_scores(self._model.shape)
        sparse = (self._frequencies[:, self._model.possible] == 0).any(axis=1)
        return (self._homoplasy().max(axis=1) > 0.06 * (1 - saturation / 0.9) * changes) | sparse & (saturation > 0.5)

    def _reach(self) -> Floats:
        """The most that a restart might give: a perfect fit, and far from saturation 1 more a homoplasious site."""
        columns = self._frequencies / np.maximum(characters(self._states), 1)
        perfect = np.vecdot(self._frequencies, np.log(columns, where=columns > 0, out=np.zeros_like(columns)))
        gain = np.where(divergence(self._frequencies, self._states) < 0.5, self._homoplasy().sum(axis=1), np.inf)
        return np.minimum(perfect, self.values + gain)

    def _restart(self, rows: Ints, starts: Floats) -> Steps[NDArray[np.bool_]]:
        """Climb from `starts` (rows or 1, starts, 9), keep any gain, and say where another maximum turned up."""
        each = starts.shape[1]
        repeated = np.repeat(rows, each)
        start = (self._typical[rows, None] * starts).reshape(-1, EDGES)
        values, lengths = yield from self._climb(repeated, start, warm_up=1, known=self.lengths[repeated])
        gains = np.nan_to_num(values - self.values[repeated]).reshape(len(rows), each)
        better = gains.max(axis=1) > 0
        best = (np.arange(len(rows)) * each + gains.argmax(axis=1))[better]
        self.values[rows[better]], self.lengths[rows[better]] = values[best], lengths[best]
        return np.abs(gains).max(axis=1) > _DISTINCT

    def _climb(
        self, rows: Ints, start: Floats, warm_up: int, known: Floats | None = None
    ) -> Steps[tuple[Floats, Floats]]:
        """`climb` in batches, after `warm_up` steps of expectation–maximisation, which cost less than Newton's."""
        values, lengths = np.empty(len(rows)), np.empty_like(start)
        for first in range(0, len(rows), _BATCH):
            part = slice(first, first + _BATCH)
            data, cuts = self._frequencies[np.ix_(rows[part], self._model.possible)], -np.expm1(-start[part])
            for _ in range(warm_up):
                cuts = self._model.expected_cuts(cuts, data)
            warm = -np.log1p(-np.minimum(cuts, -np.expm1(-SATURATED)))
            values[part], lengths[part] = climb(self._model, warm, data, None if known is None else known[part])
            yield
        return values, lengths
