"""The prior of each history at one split, given how that split lies below its parent."""

import numpy as np

from ..._support.cache import cached
from ..._support.checks import Floats
from .histories import CHANGING, FLOW
from .shape import COARSE, Shape, bin_edges, waits

FLOW_ODDS = 0.25
"""The prior odds that genes crossed a split."""
CHANGE_ODDS = 0.03
"""The prior odds of each history in which the population changes its size, where the gene trees allow it."""
_LOCI_FOR_FLOW = (8, 150)  # the odds need the first, and grow to the second: a few odd loci are likelier to be faulty
_LATEST_MIGRANT = 0.7  # every history with flow has some times below this share of the mean
_NEGLIGIBLE = 0.1  # a factor of the odds below this counts as 0, which saves a table


@cached
def flow_taus(power: int) -> Floats:
    """τ at each history with gene flow and each coarse wait."""
    return np.array([history.split(waits(power)[COARSE]) for history in FLOW])


def odds(shape: Shape, family: str) -> Floats:
    """The odds (histories, waits or 1) of each history of a family against one constant population."""
    if family == "changing":
        return _of_change(shape)[:, None]
    return _of_flow(shape) if family == "flow" else np.ones((1, 1))


def _of_change(shape: Shape) -> Floats:
    """A pair meets the next population only if it outlasts its own, which shows as discordance among the gene trees.

    Error in the gene trees adds to the discordance, so it is only an upper bound.
    """
    from scipy.special import ndtr

    if np.isinf(shape.parent):
        return np.zeros(len(CHANGING))
    outlasting = np.exp([-history.lasts for history in CHANGING])
    allowed = ndtr(1 + (shape.unsorted - outlasting) / np.hypot(0.07, 0.7 / np.sqrt(shape.counts.sum())))
    return CHANGE_ODDS * np.where(allowed > _NEGLIGIBLE, allowed, 0.0)


def _of_flow(shape: Shape) -> Floats:
    """Two kinds of flow cannot be told from histories without it, and so have no prior.

    Within one mean wait of τ, it looks like a younger split. And if the later pairs coalesce about when the parent's
    do, the earlier ones look like those of a large ancestor; the more pairs outlast the ancestor, the more so.
    """
    taus, grid, loci = flow_taus(shape.power), waits(shape.power)[COARSE], shape.counts.sum()
    early = shape.counts[: np.searchsorted(bin_edges(shape.power), _LATEST_MIGRANT, side="right")].any()
    in_own_ancestor = (1 - shape.unsorted) ** 2
    each: float = FLOW_ODDS * min(loci / _LOCI_FOR_FLOW[1], 1.0) ** 2 * in_own_ancestor / len(FLOW)
    each *= early and loci >= _LOCI_FOR_FLOW[0] and in_own_ancestor > _NEGLIGIBLE
    return np.where((taus > grid) & (taus + 1.5 * grid < shape.parent), each, 0.0)
