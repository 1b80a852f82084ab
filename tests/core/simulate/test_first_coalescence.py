import tracemalloc

import numpy as np
import pytest
from scipy import stats

from iglass_core import SpeciesPair


@pytest.mark.parametrize(
    ("pair", "tau", "replicates"),
    [
        (SpeciesPair(1, 1, 5), 2.0, 20_000),
        (SpeciesPair(100, 1, 1), 0.0, 20_000),
        (SpeciesPair(100, 70, 2, 0.5, 2), 0.03, 20_000),
        (SpeciesPair(2, 3, 40_000), 0.2, 150),
    ],
)
def test_simulation_follows_the_theory(pair, tau, replicates):
    overshoots = pair.simulate(tau, replicates, seed=5) - tau
    assert stats.kstest(overshoots, lambda v: 1 - pair.survival(v, tau)).pvalue > 0.01


def test_the_seed_decides():
    pair = SpeciesPair(3, 3, 4)
    assert np.array_equal(pair.simulate(1, 9, seed=3), pair.simulate(1, 9, seed=3))
    assert not np.array_equal(pair.simulate(1, 9, seed=3), pair.simulate(1, 9, seed=4))


@pytest.mark.parametrize(("loci", "replicates"), [(2_000_000, 1), (100, 20_000)])
def test_memory_does_not_grow_with_the_loci_simulated(loci, replicates):
    tracemalloc.start()
    SpeciesPair(2, 2, loci).simulate(0.5, replicates)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e6  # one array of all the loci would take 16 MB
