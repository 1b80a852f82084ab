"""The GLASS tree of each data set, and all that is measured on it: sizes, outliers and the tests."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._support.checks import Floats
from . import evidence, outliers
from .clustering import Hierarchy, single_linkage
from .evidence import LEVELS, MIN_LOCI, Arrivals
from .sizes import Risks, Sizes, estimate_sizes, risks
from .studies import Flags, Studies


@dataclass(frozen=True, eq=False)
class Minima:
    """Data sets whose lengths were rounded to `precision`. Each part is computed when it is first asked for."""

    studies: Studies
    precision: float = 0.0

    @cached_property
    def tree(self) -> Hierarchy:
        """The GLASS trees."""
        return single_linkage(self.studies.least)

    @cached_property
    def arrivals(self) -> Arrivals:
        return Arrivals(self.studies.firsts(self.tree.meeting), self.studies.factors, self.tree)

    @cached_property
    def risks(self) -> Risks:
        return risks(self.studies, self.tree)

    @cached_property
    def sizes(self) -> Sizes:
        return estimate_sizes(self.risks)

    @property
    def tie_step(self) -> Floats:
        return evidence.tie_step(self.sizes, self.precision)

    @cached_property
    def rate_scores(self) -> tuple[Floats, Floats, Flags]:
        return evidence.rate_scores(self.risks, self.sizes, self.tree)

    @cached_property
    def chances(self) -> dict[str, Floats]:
        """Each test's chances, shaped (sets, splits) or (sets, 1). There are none with too few loci."""
        if self.studies.loci < MIN_LOCI:
            return {}
        return {
            "zeros": evidence.zeros(self.arrivals),
            "ties": evidence.ties(self.studies, self.tie_step)[:, None],
            "crowding": evidence.crowding(self.arrivals, self.risks),
            "rates": evidence.rates(*self.rate_scores)[:, None],
        }

    @property
    def sound(self) -> Flags:
        """Whether each data set passes all the tests."""
        sound = np.ones(self.studies.sets, dtype=bool)
        for name, chances in self.chances.items():
            sound &= chances.min(axis=1) >= LEVELS[name]
        return sound

    def without(self, loci: Flags) -> "Minima":
        """The same data sets less the `loci` (sets, loci) that are marked."""
        if not loci.any():
            return self
        return Minima(self.studies.select(np.arange(len(loci)), loci), self.precision)

    def dispensable(self, loci: Flags) -> Flags:
        """`loci` (sets, loci), unmarked in the data sets whose species would no longer be linked without them."""
        sets = np.flatnonzero(loci.any(axis=1))
        loci = loci.copy()
        if len(sets):
            loci[sets] &= np.isfinite(Minima(self.studies.select(sets, loci[sets])).tree.heights[:, -1:])
        return loci

    @cached_property
    def tall(self) -> Flags:
        """The loci (sets, loci) whose trees are far taller than the others."""
        if not outliers.most_outliers(self.studies.loci):
            return np.zeros((self.studies.sets, self.studies.loci), dtype=bool)
        rooted = np.isfinite(self.arrivals.firsts[:, -1])
        return self.dispensable(outliers.tall(self.studies.heights, rooted, self.studies.factors))

    def outliers(self) -> Flags:
        """The loci (sets, loci) that are `tall`, or far below the others at some split.

        One outlier can reshape the tree and hide the next, so the search goes on without those found.
        """
        found = np.zeros((self.studies.sets, self.studies.loci), dtype=bool)
        most, sets = outliers.most_outliers(self.studies.loci), np.arange(self.studies.sets)
        rest = self.without(self.tall)
        while most:
            new = rest.dispensable(outliers.early(rest.arrivals, most - found[sets].sum(axis=1)))
            found[sets] |= new
            sets = sets[new.any(axis=1) & (found[sets].sum(axis=1) < most)]
            if not len(sets):
                break
            rest = Minima(self.studies.select(sets, found[sets] | self.tall[sets]))
        return found | self.tall

    def far_outliers(self) -> Flags:
        """The loci (sets, loci) that stand out even if the gene trees carry error."""
        rest = self.without(self.tall)
        return rest.dispensable(outliers.far_early(rest.arrivals)) | self.tall
