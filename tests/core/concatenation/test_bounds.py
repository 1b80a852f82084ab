import math

import numpy as np
import pytest

from iglass_core.concatenation.bounds import claim1_bounds, claim2_genes, claim2_probability, genes_demanded, sandwich
from iglass_core.concatenation.parsimony import parsimony_gap
from iglass_core.concatenation.patterns import caterpillar


@pytest.mark.parametrize("states", [2, 4, 20])
def test_the_loss_lies_between_bounds_that_close_in(states):
    widths = []
    for theta in (0.05, 1e-3, 1e-6):
        trees = sandwich(caterpillar(0.02), theta, states)
        assert (trees.lower < trees.loss).all()
        assert (trees.loss < trees.upper).all()
        widths.append(((trees.upper - trees.lower) / trees.loss).max())
    assert widths == sorted(widths, reverse=True)


def test_the_upper_bound_takes_the_best_q():
    q = np.linspace(1e-4, 0.2, 20_000)
    assert claim1_bounds(0.3, 0.8)[1] == pytest.approx((-0.3 * np.log(q / 3) - 12 * np.log(1 - q)).min(), rel=1e-7)


def test_the_lower_bound_needs_enough_constant_sites():
    lower, upper = claim1_bounds([0, 0.3, 0.9, 0], [1, 0.8, 0.5, 0])
    np.testing.assert_allclose(lower, [0, 0.3 * math.log(8) - 1.2 * math.log(4), np.nan, np.nan])
    assert np.isfinite(upper).all()


def test_claim_2_is_inverted():
    genes = claim2_genes(0.01, 2, confidence=0.9)
    assert genes == math.ceil(5000 * math.log(1280))
    assert claim2_probability(genes - 1, 0.01, 2) < 0.9 <= claim2_probability(genes, 0.01, 2)
    assert claim2_probability(1, 0.01) == 0


def test_the_genes_demanded_follow_the_gap():
    zeta = parsimony_gap(0.01, 0.03, 4) / (12 * 4**6)
    assert genes_demanded(caterpillar(0.03), 0.01) == pytest.approx(claim2_genes(zeta), rel=1e-9)
    assert genes_demanded(caterpillar(50), 10) == math.inf
