"""From the fit to a result. The topology, its support and the lineages' rates come from the loci's gene trees."""


import numpy as np

from ..._support.checks import Floats, Ints
from ..._support.lazy import lazy
from ...reading import LocusInformation
from ...two_species.splits import TAIL
from ..analysis import Analysis
from ..dates import Dates
from ..hierarchy import Hierarchy
from ..means.branches import Branches
from ..means.lineage_rates import LineageRates
from ..progress import reached
from ..shaping import RootedTree
from ..topology.rooting import deepest_branches
from .fit import Fit, fit_likelihood
from .sequences.comparing import Comparison

_DOUBTED_CLOCK = 0.05
"""Below this p-value of the clock, the dates allow for unequal rates among lineages."""


class SequenceAnalysis(Analysis):
    """The analysis of the gene trees that were built from alignments, which assumes a clock while the loci allow one."""

    @lazy
    def rooted(self) -> RootedTree:
        rooted = self.shaping.rooted(self.given, self.outgroup, self.non_clock)
        branches = rooted.branches
        if self.outgroup is None or self.non_clock or not len(branches.tested) or branches.p_value < _DOUBTED_CLOCK:
            return rooted
        deepest = deepest_branches(rooted.tree, branches.lengths)[0]
        return RootedTree(branches, by_clock=True) if deepest in rooted.tree.children[0, -1] else rooted

    @lazy
    def rates(self) -> LineageRates | None:
        doubted = self.non_clock or self.rooted.branches.p_value < _DOUBTED_CLOCK
        return super().rates if doubted else None


def likelihood_dates(
    analysis: Analysis, comparison: Comparison, species: Ints, known: LocusInformation
) -> tuple[Dates, Fit]:
    """Date the analysis' rooted tree. `species` numbers each label's species."""
    tree, rates = analysis.rooted.tree, analysis.rates
    fit = fit_likelihood(
        comparison,
        species,
        tree.children[0],
        rates=known.rates,
        size_factors=known.size_factors,
        theta=analysis.size and 2 * analysis.size,
        pace=None if rates is None else _pace(analysis.rooted.branches, rates),
        progress=lambda share: reached(0.3 + 0.6 * share),
    )
    times, sizes = fit.time_draws, fit.size_draws
    if rates is not None:
        errors = _rate_errors(rates, len(times))
        times, sizes = times * errors, sizes * errors
    low, high = np.quantile(times, [TAIL, 1 - TAIL], axis=0)
    dated = fit.loci > 0
    size = np.where(dated, analysis.size or fit.sizes, np.nan)
    dates = Dates(
        Hierarchy(tree.order, tree.between, fit.times[None]),
        np.minimum(low, fit.times)[None],
        np.where(dated, np.maximum(high, fit.times), np.nan)[None],
        size[None],
        exact=np.zeros((1, len(dated)), dtype=bool),
        dated=dated[None],
        size_interval=(np.array([size, size]) if analysis.size else np.quantile(sizes, [TAIL, 1 - TAIL], axis=0))[
            :, None
        ],
        tip_sizes=fit.species_sizes[None],
        flow=fit.gene_flow[None],
        covariance=np.atleast_2d(np.cov(np.log(times).T)),
    )
    return dates, fit


def _pace(branches: Branches, rates: LineageRates) -> Floats:
    """Half the path between each two species, over the time that it took at the average rate."""
    n, meeting = len(branches.mean) + 1, branches.pairs.tree.meeting[0]
    depths, splits = branches.depths, np.minimum(meeting, n - 2)
    paths = (depths[:n, None] + depths[:n]) / 2 - depths[n + splits]
    times = (branches.mean * rates.factors)[splits]
    pace = np.where(times > 0, paths / np.maximum(times, 1e-300), 1.0).clip(0.2, 5)
    # Two sequences of one species have the pace of its own lineage, up to its youngest split.
    above = branches.pairs.tree.parent[0, :n]
    own = (depths[:n] - depths[n + above]) / np.maximum((branches.mean * rates.factors)[above], 1e-300)
    np.fill_diagonal(pace, own.clip(0.2, 5))
    return pace


def _rate_errors(rates: LineageRates, count: int) -> Floats:
    """Draws (count, splits) of the factor by which the lineages' unknown rates put each time out."""
    deviations = np.sqrt(np.diag(rates.covariance)).clip(1e-12)
    values, vectors = np.linalg.eigh(rates.covariance / deviations / deviations[:, None])
    normal = np.random.default_rng(3).standard_normal((count, len(values))) @ (vectors * np.sqrt(values.clip(0))).T
    return np.exp(normal / 1.96 * np.where(normal < 0, *rates.reach))
