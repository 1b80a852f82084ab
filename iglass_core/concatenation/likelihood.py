"""Maximum likelihood on each of the 105 trees, with nine free branch lengths, for many data sets at once.

All the fits are of two shapes with the taxa permuted. Trees that differ only by taxa that the data cannot tell apart
share one fit, and so tie exactly.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support.checks import Floats, InputError, Ints, reals, whole
from .partitions import BLOCKS, PATTERNS, TAXA, check_states, pattern_index
from .search import Search, Steps
from .site_likelihood import EDGES
from .topologies import BRANCHES, SHAPES, away, topologies

TIE = 1e-11
"""Log-likelihoods a site that are closer than this count as equal."""

_PLACES = TAXA ** np.arange(TAXA)
_SWAPS = tuple(itertools.combinations(range(TAXA), 2))
_BATCH = 32  # data sets held at once


@dataclass(frozen=True, eq=False)
class Fits:
    """Maximum-likelihood fits. The leading axes are those of the data.

    Attributes
    ----------
    log_likelihood : array (..., trees)
        The mean over sites of the log of the column's chance.
    lengths : array (..., trees, 9)
        In substitutions a site, in the order of `Topology.branches`. A saturated branch is long but finite.
    """

    log_likelihood: Floats
    lengths: Floats


def frequencies_of(counts: ArrayLike, states: int | None) -> Floats:
    """Counts or chances of the 203 patterns (last axis), checked and scaled to sum to 1."""
    counts = reals("counts", counts)
    if counts.shape[-1:] != (len(PATTERNS),):
        raise InputError(f"counts must have {len(PATTERNS)} entries along the last axis, not shape {counts.shape}")
    totals = counts.sum(axis=-1, keepdims=True)
    if not totals.all():
        raise InputError("counts must hold at least one site in each data set")
    if states is not None and counts[..., check_states(states) < BLOCKS].any():
        raise InputError(f"counts hold a site with more than {states} states")
    return counts / totals


def fit_topologies(
    counts: ArrayLike, states: int = 4, *, trees: ArrayLike | None = None, top: int | None = None
) -> Fits:
    """Maximise the likelihood of each tree under the symmetric r-state model (Jukes–Cantor for r = 4).

    Parameters
    ----------
    counts : array (..., 203)
        Counts or chances of the patterns, for one data set or many.
    states
        From 2 to 20.
    trees : array (..., m), optional
        For each data set, the places in `topologies` of the trees to fit. All 105 by default.
    top
        Only this many of the likeliest trees matter: the others may stop at a local maximum, which is quicker.

    Examples
    --------
    >>> counts = np.bincount(pattern_index([list("AACCCC")] * 5 + [list("AAAAAA")] * 95), minlength=203)
    >>> fits = fit_topologies(counts)
    >>> int((fits.log_likelihood > fits.log_likelihood.max() - TIE).sum())  # the trees with A beside B
    15
    """
    steps = fit_in_steps(counts, states, trees=trees, top=top)
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            return finished.value


def fit_in_steps(
    counts: ArrayLike, states: int, *, trees: ArrayLike | None = None, top: int | None = None
) -> Steps[Fits]:
    """`fit_topologies` as a generator that pauses after each batch of fits, for callers that must stay responsive."""
    states = check_states(states)
    frequencies, everything = frequencies_of(counts, states), np.arange(len(topologies()))
    chosen = np.atleast_1d(everything if trees is None else trees)
    if chosen.dtype.kind not in "iu" or not chosen.size or not np.isin(chosen, everything).all():
        raise InputError(f"trees must be whole numbers from 0 to {everything[-1]}")
    shape = (*frequencies.shape[:-1], chosen.shape[-1])
    top = shape[-1] if top is None else whole("top", top, 0, shape[-1])
    frequencies, chosen = frequencies.reshape(-1, len(PATTERNS)), np.broadcast_to(chosen, shape).reshape(-1, shape[-1])
    values, lengths = np.empty(chosen.shape), np.empty((*chosen.shape, EDGES))
    for first in range(0, len(chosen), _BATCH):
        part = slice(first, first + _BATCH)
        values[part], lengths[part] = yield from _fit(frequencies[part], chosen[part], states, top)
    return Fits(values.reshape(shape), lengths.reshape(*shape, EDGES) * (states - 1) / states)


def _fit(frequencies: Floats, trees: Ints, states: int, top: int) -> Steps[tuple[Floats, Floats]]:
    values, lengths = np.empty(trees.shape), np.empty((*trees.shape, EDGES))
    kinds, searches = _kinds(frequencies), []
    for shape in SHAPES:
        members, orders, relabelled, branches = _arrangements(shape)
        sets, slots = np.nonzero(np.isin(trees, members))
        tree = np.searchsorted(members, trees[sets, slots])
        keys = kinds[sets[:, None, None], orders[tree]] @ _PLACES
        turn = keys.argmin(axis=1)
        _, first, fit = np.unique(sets * TAXA**TAXA + keys.min(axis=1), return_index=True, return_inverse=True)
        search = Search(shape, states, frequencies[sets[first, None], relabelled[tree[first], turn[first]]])
        yield from search.begin()
        values[sets, slots] = search.values[fit]
        searches.append((search, sets, slots, first, fit, branches[turn]))
    floors = np.sort(values, axis=1)[:, -top] if top else np.full(len(values), np.inf)
    for search, sets, slots, first, fit, places in searches:
        yield from search.deepen(floors[sets[first]])
        values[sets, slots] = search.values[fit]
        lengths[sets[:, None], slots[:, None], places] = search.lengths[fit]
    return values, lengths


def _kinds(frequencies: Floats) -> Ints:
    """For each data set and taxon, the first taxon with which it can swap without changing the data."""
    kinds = np.tile(np.arange(TAXA), (len(frequencies), 1))
    own = frequencies[:, None]
    alike = (np.abs(frequencies[:, _swapped()] - own) <= 1e-13 * own).all(axis=2)
    for row, swap in np.argwhere(alike).tolist():
        first, second = _SWAPS[swap]
        kinds[row, second] = kinds[row, first]
    return kinds


@functools.cache
def _swapped() -> Ints:
    """Each pattern after each swap of two taxa."""
    orders = [[{a: b, b: a}.get(taxon, taxon) for taxon in range(TAXA)] for a, b in _SWAPS]
    return pattern_index(PATTERNS[:, orders]).T


@functools.cache
def _arrangements(shape: str) -> tuple[Ints, Ints, Ints, Ints]:
    """The ways to lay each tree of one shape on that shape's tips, one for each of the shape's symmetries.

    Returns the trees' places in `topologies`; the taxon at each tip (tree, way, 6); the data's pattern for each of the
    shape's (tree, way, 203); and the tree's own branch for each of the shape's (way, 9).
    """
    sides = [away(clade) for clade in BRANCHES[shape]]
    turns = [
        turn
        for turn in itertools.permutations(range(TAXA))
        if all(away(turn[tip] for tip in side) in sides for side in sides[TAXA:])
    ]
    branches = [[sides.index(away(turn[tip] for tip in side)) for side in sides] for turn in turns]
    members = [i for i, tree in enumerate(topologies()) if tree.shape == shape]
    orders = np.array([topologies()[i].order for i in members])[:, turns]
    relabelled = pattern_index(PATTERNS.astype(np.int8)[:, orders.argsort(axis=2)]).transpose(1, 2, 0)
    return np.array(members), orders, np.ascontiguousarray(relabelled), np.array(branches)
