"""Where concatenation fails: the true tree's lead over its best rival, across branch lengths and θ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support.cache import cached
from .._support.checks import Floats, InputError, Ints, one_of, reals
from ..species_tree import SpeciesTree
from .likelihood import TIE, fit_topologies
from .parsimony import fitch_scores
from .partitions import PATTERNS, check_states, check_theta
from .patterns import MAX_BETA, caterpillar, pattern_probabilities
from .ranking import PARSIMONY_TIE
from .search import divergence
from .topologies import six_taxa, true_index

MAX_CELLS = 10_000

_ROWS = 128  # cells whose patterns make one piece of work
_RIVALS = 8  # the likeliest trees after one climb each, which are searched for higher maxima
_FITS = 4  # cells whose fits make one piece, far from saturation
_SLOW = 0.4  # the divergence from which one cell's fits are a piece


@dataclass(frozen=True, eq=False)
class ZoneMap:
    """The true tree's lead over the best other tree, a row for each θ and a column for each β.

    A lead is negative where the method converges on a wrong tree, 0 where the two tie to within rounding, and NaN where
    it is not computed yet.

    Attributes
    ----------
    betas, thetas
        The factors on the tree's branch lengths, and the values of θ.
    parsimony
        In changes a site.
    likelihood
        In log-likelihood a site; None with infinite alleles.
    progress
        The share of the cells that are complete.
    """

    betas: Floats
    thetas: Floats
    parsimony: Floats
    likelihood: Floats | None
    progress: float

    def boundary(self, method: str) -> Floats:
        """For each θ, the β at which "parsimony" or "likelihood" last turns from wrong to right; NaN if it does not.

        Leads are nearly linear in β, so it is interpolated between the two cells.
        """
        leads = getattr(self, one_of("method", method, ["parsimony"] + ["likelihood"] * (self.likelihood is not None)))
        edge = np.full(len(self.thetas), np.nan)
        for row, column in zip(*np.nonzero((leads[:, :-1] < 0) & (leads[:, 1:] > 0)), strict=True):
            edge[row] = np.interp(0, leads[row, column : column + 2], self.betas[column : column + 2])
        return edge


def parsimony_rival(chances: Floats, true: int) -> tuple[Ints, Floats]:
    """For each row of pattern chances, the most parsimonious tree but `true`, and `true`'s lead in changes a site."""
    scores = fitch_scores()
    leads = chances @ (scores - scores[:, [true]])
    leads[..., true] = np.inf
    lead = leads.min(axis=-1)
    return leads.argmin(axis=-1), np.where(np.abs(lead) > PARSIMONY_TIE * (chances @ scores[:, true]), lead, 0.0)


def zone_map(
    betas: ArrayLike, thetas: ArrayLike, states: int | None = 4, species_tree: str | SpeciesTree | None = None
) -> Iterator[ZoneMap]:
    """Fill in a `ZoneMap`, yielding it after every small piece of work: all of parsimony first, then likelihood.

    Parameters
    ----------
    betas
        Rising factors on the tree's branch lengths. For the caterpillar, its nodes then lie at β, 2β … 5β.
    thetas
        Rising values of 4Nₑμ a site. The grid may have 10,000 cells.
    states
        From 2 to 20, or None for infinite alleles.
    species_tree
        A rooted tree of six species, in place of the caterpillar.

    Examples
    --------
    >>> *_, zones = zone_map(betas=[0.06, 0.065], thetas=[0.01])
    >>> zones.boundary("parsimony").round(4).tolist()
    [0.061]
    """
    tree = caterpillar(1.0) if species_tree is None else six_taxa(species_tree)
    betas, thetas = reals("betas", betas, 0, MAX_BETA), check_theta(thetas)
    for name, axis in (("betas", betas), ("thetas", thetas)):
        if axis.ndim != 1 or not axis.size or (np.diff(axis) <= 0).any():
            raise InputError(f"{name} must be a list of rising numbers")
    if betas.size * thetas.size > MAX_CELLS:
        raise InputError(f"betas × thetas must be at most {MAX_CELLS:,} cells, not {betas.size * thetas.size:,}")
    return _fill(tree, betas, thetas, None if states is None else check_states(states))


def _fill(tree: SpeciesTree, betas: Floats, thetas: Floats, states: int | None) -> Iterator[ZoneMap]:
    beta, theta = (axis.ravel() for axis in np.meshgrid(betas, thetas))
    true, cells = true_index(tree), len(beta)
    chances, parsimony, likelihood = np.empty((cells, len(PATTERNS))), np.full(cells, np.nan), np.full(cells, np.nan)

    def so_far() -> ZoneMap:
        first, second = (leads.reshape(len(thetas), -1).copy() for leads in (parsimony, likelihood))
        progress = float(np.isfinite(second if states else first).mean())
        return ZoneMap(betas.copy(), thetas.copy(), first, second if states else None, progress)

    for start in range(0, cells, _ROWS):
        part = slice(start, start + _ROWS)
        chances[part] = pattern_probabilities(tree, theta[part], states, beta[part])
        parsimony[part] = parsimony_rival(chances[part], true)[1]
        yield so_far()
    if states is not None:
        slow = divergence(chances, states) > _SLOW
        quick = np.flatnonzero(~slow)
        pieces = [quick[start : start + _FITS] for start in range(0, len(quick), _FITS)]
        for piece in [*pieces, *np.flatnonzero(slow)[:, None]]:
            data = chances[piece].tobytes()
            contenders = _contenders(data, states, true)
            yield so_far()
            likelihood[piece] = _likelihood_leads(data, states, contenders)
            yield so_far()


@cached
def _contenders(chances: bytes, states: int, true: int) -> tuple[tuple[int, ...], ...]:
    """For each cell, the true tree and then its likeliest rivals."""
    values = fit_topologies(np.frombuffer(chances).reshape(-1, len(PATTERNS)), states, top=0).log_likelihood
    values[:, true] = np.inf
    return tuple(map(tuple, np.argsort(-values, axis=1, kind="stable")[:, : 1 + _RIVALS].tolist()))


@cached
def _likelihood_leads(chances: bytes, states: int, trees: tuple[tuple[int, ...], ...]) -> Floats:
    values = fit_topologies(np.frombuffer(chances).reshape(len(trees), -1), states, trees=trees, top=2).log_likelihood
    leads = values[:, 0] - values[:, 1:].max(axis=1)
    return np.where(np.abs(leads) > TIE, leads, 0.0)
