"""A batch of data sets, each the gene trees of the same loci, with tips reduced to their species."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._support.checks import Floats, Ints

Flags = NDArray[np.bool_]


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges with these starts and lengths, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


@dataclass(frozen=True, eq=False)
class Studies:
    """Simulated replicates, or the samples of posteriors. Tree ``s * loci + l`` is locus l of data set s.

    `tips` (species numbers) and `gaps` are laid out as in `GeneTrees`, with `lengths` tips a tree; a locus that is
    left out has none. `factors` holds each locus's relative population size. For trees without a clock, `depths` holds
    each tip's distance from the root and `gaps` minus each ancestor's, so that the largest gap is still the one
    that joins two tips.
    """

    species: int
    factors: Floats
    lengths: Ints
    tips: Ints
    gaps: Floats
    depths: Floats | None = None

    @property
    def loci(self) -> int:
        return len(self.factors)

    @property
    def sets(self) -> int:
        return len(self.lengths) // self.loci

    @cached_property
    def tree(self) -> Ints:
        """Each tip's tree."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def counts(self) -> Ints:
        """The tips of each species, shaped (sets, loci, species)."""
        cells = np.bincount(self.tree * self.species + self.tips, minlength=len(self.lengths) * self.species)
        return cells.reshape(self.sets, self.loci, self.species)

    @cached_property
    def heights(self) -> Floats:
        """Each tree's height (sets, loci); 0 if it has no coalescence."""
        heights = np.zeros(len(self.lengths))
        times = np.where(self.gaps < np.inf, self.gaps, 0.0) if self.depths is None else self.depths
        np.maximum.at(heights, self.tree, times)
        return heights.reshape(self.sets, self.loci)

    @cached_property
    def designs(self) -> tuple[Ints, Floats, Floats]:
        """The distinct ways in which loci are sampled: tips (designs, species), factors, and loci (sets, designs)."""
        counts, factors = self.counts.reshape(-1, self.species), np.tile(self.factors, self.sets)
        if (counts == counts[0]).all() and (factors == factors[0]).all():
            return counts[:1], factors[:1], np.full((self.sets, 1), float(self.loci))
        first, design = distinct_rows(np.column_stack([counts, factors]))
        cells = np.repeat(np.arange(self.sets), self.loci) * len(first) + design
        loci = np.bincount(cells, minlength=self.sets * len(first)).reshape(self.sets, -1)
        return counts[first], factors[first], loci.astype(np.float64)

    def select(self, sets: Ints, without: Flags | None = None) -> "Studies":
        """Some of the data sets, less the loci marked in `without` (sets, loci)."""
        trees = (sets[:, None] * self.loci + np.arange(self.loci)).ravel()
        lengths = self.lengths[trees] if without is None else np.where(without.ravel(), 0, self.lengths[trees])
        at = spans((np.cumsum(self.lengths) - self.lengths)[trees], lengths)
        depths = None if self.depths is None else self.depths[at]
        return replace(self, lengths=lengths, tips=self.tips[at], gaps=self.gaps[at], depths=depths)

    def pairs(self) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        """Every pair of tips of one tree, a distance along the tree's tips at a time: tree, two species and time."""
        after = np.repeat(np.cumsum(self.lengths), self.lengths) - np.arange(len(self.tips)) - 1
        keys = -after.astype(np.min_scalar_type(-1 - after.max()))  # small integers sort in linear time
        starts = np.argsort(keys, kind="stable")
        reaching = len(starts) - np.cumsum(np.bincount(after))[:-1]
        tree, first, gap = self.tree[starts], self.tips[starts], np.full(len(starts), -np.inf)
        for lag, n in enumerate(reaching.tolist()):
            at = starts[:n]
            gap = np.maximum(gap[:n], self.gaps[lag:][at])
            time = gap
            if self.depths is not None:
                time = np.maximum((self.depths[at] + self.depths[lag + 1 :][at]) / 2 + gap, 0.0)
            yield tree[:n], first[:n], self.tips[lag + 1 :][at], time

    @cached_property
    def _outline(self) -> "Studies":
        """Trees with the same least time between any two species: a run of one species keeps only its two ends."""
        inner = np.zeros(len(self.tips), dtype=bool)
        joined = (self.tips[1:] == self.tips[:-1]) & (self.gaps[:-1] < np.inf)
        inner[1:-1] = joined[1:] & joined[:-1]
        if self.depths is not None or not inner.any():
            return self
        kept = np.flatnonzero(~inner)
        lengths = np.bincount(self.tree[kept], minlength=len(self.lengths))
        return replace(self, lengths=lengths, tips=self.tips[kept], gaps=np.maximum.reduceat(self.gaps, kept))

    @cached_property
    def least(self) -> Floats:
        """The GLASS time of each pair of species (sets, species, species); inf if they share no locus."""
        n = self.species
        least = np.full(self.sets * n * n, np.inf)
        for tree, a, b, time in self._outline.pairs():
            np.minimum.at(least, (tree // self.loci * n + a) * n + b, time)
        square = least.reshape(-1, n, n)
        square = np.minimum(square, square.mT)
        square[:, range(n), range(n)] = 0.0
        return square if self.depths is None else tied(square)

    def firsts(self, meeting: Ints) -> Floats:
        """Each locus's first coalescence between the two clades of each split (sets, splits, loci); inf if none.

        `meeting` (sets or 1, species, species) is as in `Hierarchy`.
        """
        n = self.species
        splits = np.broadcast_to(meeting, (self.sets, n, n)).ravel()
        firsts = np.full(len(self.lengths) * n, np.inf)
        for tree, a, b, time in self._outline.pairs():
            np.minimum.at(firsts, tree * n + splits[(tree // self.loci * n + a) * n + b], time)
        return firsts.reshape(self.sets, self.loci, n)[..., :-1].mT


def tied(times: Floats) -> Floats:
    """`times` with those that differ only by floating-point error made equal, so that a tie is one in any unit."""
    values, which = np.unique(times, return_inverse=True)
    new = np.append(True, np.diff(values) > 1e-13 * values[np.isfinite(values)].max(initial=0.0))
    return values[new][np.cumsum(new) - 1][which]


def distinct_rows(rows: Floats) -> tuple[Ints, Ints]:
    """One index for each distinct row, and each row's place among those."""
    whole_rows = np.ascontiguousarray(rows).view(np.dtype((np.void, rows.itemsize * rows.shape[1])))
    _, first, inverse = np.unique(whole_rows.ravel(), return_index=True, return_inverse=True)
    return first, inverse
