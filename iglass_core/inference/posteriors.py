"""One dated tree from the trees of many posterior samples."""

from dataclasses import replace

import numpy as np

from .clustering import cluster
from .corrections import Dates
from .splits import TAIL
from .studies import Studies

_POINTS = 100


def summarise(dates: Dates, studies: Studies, clustering: str) -> Dates:
    """The tree of the pairs' mean estimates. Its intervals hold both a sample's error and the spread of samples.

    In each sample, a split stands for the common ancestor of its species there.
    """
    if studies.sets == 1:
        return dates
    ties = studies.least.mean(axis=0, keepdims=True)
    tree = cluster(
        dates.tree.pair_heights().mean(axis=0, keepdims=True), ties, "upgma" if clustering == "nj" else clustering
    )
    own = tree.common_ancestors(dates.tree)
    heights, low, high, size, exact, dated = (
        np.take_along_axis(part, own, axis=1)
        for part in (dates.tree.heights, dates.low, dates.high, dates.size, dates.exact, dates.dated)
    )
    heights = heights.mean(axis=0, keepdims=True)
    # Within one sample τ trails exponentially below its upper end, so the two ends give all its quantiles.
    hazards = -np.log((np.arange(_POINTS) + 0.5) / _POINTS)
    along = (hazards + np.log(1 - TAIL)) / np.log((1 - TAIL) / TAIL)
    ends = np.array(
        [
            np.quantile(b[:, None] - (b - a)[:, None] * along, [TAIL, 1 - TAIL])
            for a, b in zip(low.T, high.T, strict=True)
        ]
    ).clip(0)
    return Dates(
        replace(tree, heights=heights),
        np.minimum(ends[:, 0], heights),
        np.maximum(ends[:, 1], heights),
        size.mean(axis=0, keepdims=True),
        exact.min(axis=0, keepdims=True),
        dated.mean(axis=0, keepdims=True) > 0.5,
    )
