"""The exact survival curve and mean, beside PhaseGen.

In PhaseGen, V is the reward that accumulates while no lineage has descendants in both species. That needs its joint
state space, which has 6,770 states for 5 + 5 lineages, and passes its limit of a million for 10 + 10.
"""

import logging
import time
from collections.abc import Iterator

import numpy as np

from iglass_core import SpeciesPair

from ..common import Row, seconds

V = np.linspace(0.005, 0.5, 100)


def with_phasegen(n: int) -> tuple[float, float]:
    """Seconds taken, and the mean, for n lineages per species at the split."""
    import phasegen as pg

    def unmixed(space):
        mixed = [min(block) > 0 for block in space.block_configs]
        return (space.lineages[..., mixed].sum(axis=(1, 2, 3)) == 0).astype(float)

    logging.disable()
    start = time.perf_counter()
    demography = pg.Demography(pop_sizes={"A": 1, "B": 1}, events=[pg.PopulationSplit(0, derived="B", ancestral="A")])
    reward = pg.CustomReward(unmixed, supports=lambda kind: kind is pg.JointBlockCountingStateSpace)
    overshoot = pg.Coalescent(n={"A": n, "B": n}, demography=demography).distribution(reward)
    overshoot.cdf(V)
    mean = float(overshoot.mean)
    return time.perf_counter() - start, mean


def measure() -> Iterator[Row]:
    with_phasegen(2)  # PhaseGen compiles on first use, which is not counted
    for n in (5, 10):
        pair, work = SpeciesPair(n, n), f"exact survival curve and mean, {n} + {n} lineages"
        ours = seconds(lambda pair=pair: (pair.survival(V, 0), pair.mean_overshoot(0)))
        try:
            theirs, mean = with_phasegen(n)
        except MemoryError:
            yield Row(f"{work} (PhaseGen refuses: too many states)", ours)
        else:
            assert np.isclose(mean, pair.mean_overshoot(0), rtol=1e-4)
            yield Row(work, ours, "PhaseGen", theirs, 100)
