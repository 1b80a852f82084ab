"""The log-likelihood of pattern frequencies on one tree shape, with its derivatives, for many fits at once.

A branch of length t is *cut* with chance c = 1 − exp(−t·r/(r − 1)), and each piece of the cut tree takes a random
state. A column's chance is then a sum of positive terms over the 512 sets of cut branches, and is linear in each c:
a derivative is the same sum over differences. Those sets leave only 89 distinct patterns of pieces.
"""

import functools
import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._support.checks import Floats, Ints
from .partitions import characters, colouring
from .topologies import cut_patterns

if TYPE_CHECKING:
    from scipy.sparse import csr_array

EDGES = 9
_LOW = 4  # the branches whose bits vary fastest; second derivatives treat these and the other five apart
_TINY = 1e-100  # in place of a chance of 0
_CUT = (np.arange(2**EDGES)[:, None] >> np.arange(EDGES) & 1).astype(float)


def _weights(cuts: Floats) -> Floats:
    """The chance of each set of cut branches (a row) in each fit (a column), from `cuts` of shape (fits, branches)."""
    weights = np.empty((2 ** cuts.shape[1], len(cuts)))
    weights[0] = 1
    for edge, cut in enumerate(np.ascontiguousarray(cuts.T)):
        half = 2**edge
        np.multiply(weights[:half], cut, out=weights[half : 2 * half])
        weights[:half] *= 1 - cut
    return weights


def _difference(edges: int, edge: int) -> Floats:
    """The matrix that turns the weights of the cut sets into their derivatives in one branch's c."""
    return np.kron(np.kron(np.eye(2 ** (edges - edge - 1)), [[-1.0, -1.0], [1.0, 1.0]]), np.eye(2**edge))


@functools.cache
def _pieces(shape: str) -> tuple[Ints, Ints, "csr_array", "csr_array"]:
    """The 89 patterns of pieces, each cut set's place among them, and the maps to their chances and gradients."""
    from scipy.sparse import csr_array, vstack

    patterns, place = np.unique(cut_patterns(shape), return_inverse=True)
    total = csr_array(np.eye(len(patterns))[:, place])
    return patterns, place, total, vstack([total @ csr_array(_difference(EDGES, e)) for e in range(EDGES)], "csr")


@functools.cache
def _second_order() -> tuple[Floats, Floats, Ints]:
    """Each half's derivatives up to the second order, and where their products hold the Hessian's entries."""
    maps, index = [], np.zeros((EDGES, EDGES), dtype=np.int64)
    for edges in (range(_LOW, EDGES), range(_LOW)):
        groups = [group for order in range(3) for group in itertools.combinations(edges, order)]
        steps = [[_difference(len(edges), edge - edges[0]) for edge in group] for group in groups]
        maps.append(np.vstack([functools.reduce(np.matmul, step, np.eye(2 ** len(edges))) for step in steps]).T)
        index *= len(groups)
        for a, b in itertools.product(range(EDGES), repeat=2):
            index[a, b] += groups.index(tuple(edge for edge in edges if edge in (a, b)))
    return maps[0], maps[1], index


@dataclass(frozen=True, eq=False)
class SiteLikelihood:
    """One shape under the symmetric r-state model. `cuts` is (fits, 9) and `frequencies` is (fits, patterns).

    Only the `possible` patterns, with at most r states, have a column in `frequencies`.
    """

    shape: str
    possible: Ints
    columns: Floats

    @classmethod
    def of(cls, shape: str, states: int) -> "SiteLikelihood":
        """The model for "Y" or "Z" with this many states."""
        possible = np.flatnonzero(characters(states))
        return cls(shape, possible, np.ascontiguousarray(colouring(states)[_pieces(shape)[0]][:, possible]))

    def _chances(self, weights: Floats) -> Floats:
        return np.maximum((_pieces(self.shape)[2] @ weights).T @ self.columns, _TINY)

    def _pull(self, ratios: Floats) -> Floats:
        """The derivative of the log-likelihood in each cut set's weight, a column a fit."""
        return (self.columns @ ratios.T)[_pieces(self.shape)[1]]

    def value(self, cuts: Floats, frequencies: Floats) -> Floats:
        """The log-likelihood a site; −inf where the tree cannot give a pattern that was seen."""
        chances = self._chances(_weights(cuts))
        impossible = ((chances == _TINY) & (frequencies > _TINY**0.5)).any(axis=1)
        return np.where(impossible, -np.inf, np.vecdot(frequencies, np.log(chances)))

    def expected_cuts(self, cuts: Floats, frequencies: Floats) -> Floats:
        """The chance that each branch was cut, given the data: one step of expectation–maximisation."""
        weights = _weights(cuts)
        weights *= self._pull(frequencies / self._chances(weights))
        return np.minimum(weights.T @ _CUT, 1)

    def derivatives(self, cuts: Floats, frequencies: Floats) -> tuple[Floats, Floats]:
        """The gradient (fits, 9), and the Hessian (fits, 9, 9) with its sign changed."""
        fits, weights = len(cuts), _weights(cuts)
        chances = self._chances(weights)
        roots = np.sqrt(frequencies)
        slopes = (_pieces(self.shape)[3] @ weights).T.reshape(fits * EDGES, -1) @ self.columns
        slopes = slopes.reshape(fits, EDGES, -1)
        slopes *= (roots / chances)[:, None]
        curvature = slopes @ slopes.mT
        high_map, low_map, index = _second_order()
        high = (_weights(cuts[:, _LOW:]).T @ high_map).reshape(fits, -1, len(high_map))
        low = (_weights(cuts[:, :_LOW]).T @ low_map).reshape(fits, -1, len(low_map))
        pull = np.ascontiguousarray(self._pull(frequencies / chances).T).reshape(fits, len(high_map), len(low_map))
        curvature -= (high @ pull @ low.mT).reshape(fits, -1)[:, index] * (1 - np.eye(EDGES))
        return np.matvec(slopes, roots), curvature
