"""Site patterns. Under a symmetric model a site is one of the 203 ways to group six taxa by state."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.checks import Floats, InputError, Ints, reals, whole

TAXA = 6
NAMES = tuple("ABCDEF")
MAX_STATES = 20
THETA_RANGE = (1e-8, 1e4)


def set_partitions(n: int) -> list[tuple[int, ...]]:
    """Every partition of n items, as each item's block, with blocks numbered in order of first appearance.

    >>> set_partitions(3)
    [(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1), (0, 1, 2)]
    """
    rows: list[tuple[int, ...]] = [()]
    for _ in range(n):
        rows = [(*row, block) for row in rows for block in range(max(row, default=-1) + 2)]
    return rows


def _equal_pairs(columns: NDArray[Any]) -> NDArray[np.uint16]:
    """One bit for each of the 15 pairs of taxa, set where the two agree."""
    code = np.zeros(columns.shape[:-1], dtype=np.uint16)
    for first in range(TAXA):
        for second in range(first):
            code += code
            code += columns[..., first] == columns[..., second]
    return code


PATTERNS = np.array(set_partitions(TAXA))
"""The 203 patterns, a row each and a column a taxon. Row 0 is the constant site."""

BLOCKS = PATTERNS.max(axis=1) + 1
"""The number of distinct states in each pattern."""

_PAIRS = _equal_pairs(PATTERNS)
REFINES = (_PAIRS[:, None] & _PAIRS) == _PAIRS[:, None]
"""Entry (i, j): whether taxa that agree in pattern i also agree in pattern j."""

_INDEX = np.zeros(2**15, dtype=np.int64)
_INDEX[_PAIRS] = np.arange(len(PATTERNS))
PATTERNS.flags.writeable = BLOCKS.flags.writeable = REFINES.flags.writeable = False


def pattern_index(columns: ArrayLike) -> Ints:
    """The row of `PATTERNS` for each site, whose six states lie along the last axis.

    >>> PATTERNS[pattern_index(list("GGTTGA"))].tolist()
    [0, 0, 1, 1, 0, 2]
    """
    columns = np.asarray(columns)
    if columns.shape[-1:] != (TAXA,):
        raise InputError(f"columns must have {TAXA} states along the last axis, not shape {columns.shape}")
    return _INDEX[_equal_pairs(columns)]


def check_theta(theta: ArrayLike) -> Floats:
    """`theta` as an array, if it lies in `THETA_RANGE`."""
    return reals("theta", theta, *THETA_RANGE)


def check_states(states: Any) -> int:
    """`states`, if it is a number of states that the models take."""
    return whole("states", states, 2, MAX_STATES)


def ewens(theta: ArrayLike) -> Floats:
    """The chance of each pattern for six lineages of one population, with infinite alleles.

    A pattern with blocks of sizes n_1 … n_k has chance θ^k · ∏(n_i − 1)! / (θ(θ + 1) … (θ + 5)).

    Parameters
    ----------
    theta
        4Nₑμ a site: a number or an array. The result has one more axis, of length 203.

    Examples
    --------
    >>> round(float(ewens(1.0)[0]), 6)  # all six alike: 1/6
    0.166667
    """
    rate = check_theta(theta)[..., None]
    sizes = (PATTERNS[:, :, None] == np.arange(TAXA)).sum(axis=1)
    ways = np.array([math.factorial(max(size - 1, 0)) for size in range(TAXA + 1)])[sizes].prod(axis=1)
    return ways * rate**BLOCKS / (rate + np.arange(TAXA)).prod(axis=-1, keepdims=True)


def characters(states: int) -> Floats:
    """How many of the r⁶ columns of an alignment show each pattern: r(r − 1) … (r − k + 1) for k blocks."""
    return np.array([math.perm(states, blocks) for blocks in range(TAXA + 1)], dtype=float)[BLOCKS]


def colouring(states: int) -> Floats:
    """Entry (i, j): the chance of one given column of pattern j, if each block of pattern i takes a random state."""
    return REFINES * (float(states) ** -BLOCKS)[:, None]
