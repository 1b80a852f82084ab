"""Whether the corrected minima agree with the mean-based estimate, in topology and in time."""

from dataclasses import dataclass

import numpy as np

from ..._support.checks import Floats
from ..dates import Dates

AGREEMENT_LEVEL = 0.001


@dataclass(frozen=True, eq=False)
class Agreement:
    """For each split of the means' tree, the two estimates, and the p-value of the largest difference."""

    means: Floats
    minima: Floats
    p_value: float

    @classmethod
    def of(cls, means: Dates, minima: Dates) -> "Agreement":
        """The minima's time of a split is the least between its two clades, so another topology shows as a gap too."""
        from scipy.special import ndtr

        (robust,), (sharp,) = means.tree.heights, means.tree.least(minima.tree.pair_heights())
        reach = np.where(sharp < robust, robust - means.low[0], means.high[0] - robust)
        reach = np.hypot(reach, np.median(minima.high - minima.low))
        scores = np.divide(1.96 * np.abs(sharp - robust), reach, out=np.zeros(len(reach)), where=reach > 0)
        return cls(robust, sharp, min(float(2 * ndtr(-scores.max()) * len(scores)), 1.0))
