"""The mean-based estimate: the mean time between two clades, less their ancestor's population size.

The idea is that of iSTEAC (Helmkamp, Jewett & Rosenberg 2012). Error in the gene trees and unequal rates leave a mean
where it is, while they drag a minimum down.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._support.checks import Floats, Ints
from .clustering import Hierarchy, cluster
from .corrections import Dates
from .shape import Mixture, Shape, bin_edges, excess_posteriors, unit_power
from .splits import TAIL
from .studies import Studies

_UNDATED = 0.1  # a split that is at 0 with this chance has no date


@dataclass(frozen=True, eq=False)
class _Times:
    """The times of tip pairs in each group: first the splits of `tree`, then the pairs within each species.

    Each locus that has a group's pairs weighs the same in it, and so do all of that locus's pairs and samples.
    """

    studies: Studies
    tree: Hierarchy

    def __iter__(self) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        """The group, locus, weight and time of the pairs, in pieces."""
        studies, n = self.studies, self.studies.species
        counts = self.tree.totals(studies.counts.reshape(-1, n))
        left, right = self.tree.children[0].T
        pairs = np.hstack([counts[:, left] * counts[:, right], counts[:, :n] * (counts[:, :n] - 1) // 2])
        weights = 1 / (pairs.clip(1) * studies.sets).ravel()
        groups = (self.tree.meeting[0] + np.diag(np.arange(n))).ravel()
        for tree, a, b, time in studies.pairs():
            group = groups[a * n + b]
            yield group, tree % studies.loci, weights[tree * (2 * n - 1) + group], time

    def moments(self) -> Floats:
        """The weight (0 or 1), mean time and mean squared time, shaped (3, groups, loci)."""
        sums = np.zeros((3, (2 * self.studies.species - 1) * self.studies.loci))
        for group, locus, weight, time in self:
            for total, values in zip(sums, (weight, weight * time, weight * time * time), strict=True):
                np.add.at(total, group * self.studies.loci + locus, values)
        return sums.reshape(3, -1, self.studies.loci)

    def shapes(self, means: Floats, deviations: Floats, loci: Floats) -> list[Shape]:
        """The histogram of each split."""
        scales = np.where(means > 0, means, 1.0)
        powers = unit_power(deviations / scales)
        edges = [bin_edges(power) for power in powers]
        # One search serves all splits: split k's times over its mean are moved into [k, k + 1).
        keys = np.concatenate([k + np.append(edge / (1 + edge), 1 - 1e-9) for k, edge in enumerate(edges)])
        shares = np.zeros(len(keys) + 1)
        scales = np.append(scales, np.ones(self.studies.species))
        for group, _, weight, time in self:
            place = (time / (time + scales[group] * (1 + 1e-7))).clip(max=1 - 2e-9)
            np.add.at(shares, np.searchsorted(keys, group + place), weight)
        parts = np.split(shares[:-1], np.cumsum([len(edge) + 1 for edge in edges])[:-1])
        return [
            Shape(mean, power, part / part.sum(), round(count)) if count else Shape(mean, power, part, 0)
            for mean, power, part, count in zip(means.tolist(), powers, parts, loci.tolist(), strict=True)
        ]


def mean_tree(studies: Studies) -> Hierarchy:
    """UPGMA on each pair of species' mean time over loci, with the data sets pooled."""
    n, counts = studies.species, studies.counts.reshape(-1, studies.species)
    shares, sums = 1 / counts.clip(1).ravel(), np.zeros(n * n)
    for tree, a, b, time in studies.pairs():
        np.add.at(sums, a * n + b, time * shares[tree * n + a] * shares[tree * n + b])
    present = (counts > 0).astype(np.float64)
    loci, square = present.T @ present, sums.reshape(n, n)
    means = np.where(loci > 0, (square + square.T) / loci.clip(1), np.inf)[None]
    means /= means[np.isfinite(means)].max() or 1.0
    return cluster(means.round(11), np.zeros_like(means), "upgma")


def mean_dates(studies: Studies, size: float | None) -> Dates:
    """One dated tree from all the data sets together, with a known population `size` or None."""
    from scipy.special import ndtri, stdtrit

    tree, splits = mean_tree(studies), studies.species - 1
    present, times, squares = _Times(studies, tree).moments()
    loci = present.sum(axis=1).round()
    means, factors = (total / loci.clip(1) for total in (times.sum(axis=1), present @ studies.factors))
    deviations = np.sqrt((squares.sum(axis=1) / loci.clip(1) - means**2).clip(0))
    errors = np.sqrt((present * (times - means[:, None]) ** 2).sum(axis=1) / (loci * (loci - 1)).clip(1))
    if size is not None:
        excess = size * factors[:splits]
        reach = np.where(loci > 1, errors * stdtrit((loci - 1).clip(1), 1 - TAIL), np.nan)[:splits]
        down, up = reach, reach
        dated = ~(means[:splits] - excess < reach * ndtri(1 - _UNDATED) / ndtri(1 - TAIL)) & (means[:splits] > excess)
    else:
        shapes = _Times(studies, tree).shapes(means[:splits], deviations[:splits], loci[:splits])
        factor = studies.factors.mean()
        kinds, counts = np.unique(studies.factors, return_counts=True)
        mixture = tuple(zip((kinds / factor).tolist(), (counts / studies.loci).tolist(), strict=True))
        tips = splits + np.flatnonzero(means[splits:] > 0)
        within = means[tips] / factors[tips] * factor
        relative = np.maximum(errors[tips] / means[tips], 0.5 / np.sqrt(loci[tips]))
        least, excess, most, rare = _excess_quantiles(shapes, within, relative, mixture)
        # The fit takes the mean as known, which is right only for the part of its error that is not noise.
        noise = 1 - (excess / np.where(deviations > 0, deviations, np.inf)[:splits]).clip(max=1) ** 2
        blur = ndtri(1 - TAIL) * errors[:splits] * np.sqrt(noise)
        down, up = np.hypot(most - excess, blur), np.hypot(excess - least, blur)
        dated = rare < means[:splits] * 0.97
    heights = (means[:splits] - excess).clip(0)[None]
    low, high = (heights - down).clip(0), heights + up
    raised = tree.raised(heights)
    heights = (raised + tree.lowered(np.where(dated, heights, raised))) / 2
    sizes = excess / np.where(loci > 0, factors, np.nan)[:splits]
    low, high = np.minimum(low, heights), np.maximum(high, heights)
    high[:, means[:splits] == 0] = np.nan
    return Dates(replace(tree, heights=heights), low, high, sizes[None], np.zeros((1, splits), dtype=bool), dated[None])


def _excess_quantiles(shapes: list[Shape], within: Floats, errors: Floats, mixture: Mixture) -> Floats:
    """Four quantiles of mean − τ for each split: the interval's lower end, the median, the upper end, `_UNDATED`."""
    quantiles = np.zeros((4, len(shapes)))
    fitted = [k for k, shape in enumerate(shapes) if shape.mean > 0]
    if fitted:
        posteriors = excess_posteriors([shapes[k] for k in fitted], within, errors, mixture)
        for k, posterior in zip(fitted, posteriors, strict=True):
            grid = shapes[k].excesses
            edges = np.append(0.0, (grid + grid[0] / 2).clip(max=shapes[k].mean))
            quantiles[:, k] = np.interp([TAIL, 0.5, 1 - TAIL, 1 - _UNDATED], np.append(0, np.cumsum(posterior)), edges)
    return quantiles
