import itertools

import numpy as np
import pytest

from iglass_core import SpeciesPair
from iglass_core.two_species.grids import errors, mean_overshoots


@pytest.mark.parametrize("method", ["exact", "approximate"])
def test_each_cell_of_the_means_is_that_pairs(method):
    grid = ((0, 0.03, 4), (1, 7, 100_000), (1, 100), (2, 5, 9))
    each = [SpeciesPair(a, b, n, 2, 0.5).mean_overshoot(tau, method) for tau, n, a, b in itertools.product(*grid)]
    np.testing.assert_allclose(mean_overshoots(grid, 2, 0.5, method).ravel(), each, rtol=1e-9)


@pytest.mark.parametrize("estimator", ["glass", "exact", "approximate"])
@pytest.mark.parametrize(("tau", "loci"), [((0, 0.1, 10), (1, 50, 100_000)), ((0.27,), (4, 9)), ((2.001, 3), (1,))])
def test_each_cell_of_the_errors_is_that_pairs(estimator, tau, loci):
    found = errors(tau, loci, 60, 3, 1, 0.2, estimator)
    for column, count in enumerate(loci):
        alone = SpeciesPair(60, 3, count, 1, 0.2).error(tau, estimator)
        np.testing.assert_allclose(found.bias[:, column], alone.bias, rtol=0, atol=1e-9 / count)
        np.testing.assert_allclose(found.mse[:, column], alone.mse, rtol=1e-8)
        np.testing.assert_allclose(found.zero[:, column], alone.zero, atol=1e-9)
