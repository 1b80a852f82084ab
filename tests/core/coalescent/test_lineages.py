import numpy as np
import pytest
from slow_routes import tavare

from iglass_core import lineage_pmf
from iglass_core.coalescent.lineages import mean_lineages, thin


def test_reference_values(reference):
    for case in reference["lineage_pmf"]:
        np.testing.assert_allclose(lineage_pmf(case["n"], case["t"]), case["pmf"], rtol=0, atol=1e-13)


@pytest.mark.parametrize(("n", "t"), [(1, 3.0), (3, 0.0), (17, 1e-6), (64, 0.031), (100, 0.0007), (130, 0.2), (9, 30)])
def test_closed_form_in_many_digits(n, t):
    np.testing.assert_allclose(lineage_pmf(n, t), tavare(n, t), rtol=0, atol=1e-14)


def test_thinning_twice_is_thinning_once():
    first, second = np.array([0.0, 0.013, 0.4]), np.array([0.2, 0.0, 2.5])
    np.testing.assert_allclose(thin(lineage_pmf(40, first), second), lineage_pmf(40, first + second), atol=1e-14)


def test_mean_is_the_mean_of_the_distribution():
    later = np.array([0.0, 0.01, 1.0])
    np.testing.assert_allclose(mean_lineages(100, 0.003, later), lineage_pmf(100, 0.003 + later) @ np.arange(1, 101))


def test_one_lineage_is_left_in_the_end():
    np.testing.assert_allclose(lineage_pmf(5, 1e300), [1, 0, 0, 0, 0], atol=1e-14)


@pytest.mark.parametrize(
    ("n", "t", "message"),
    [(0, 1, "n .* 1 to 500"), (501, 1, "n .* 1 to 500"), (2.5, 1, "n "), (True, 1, "n "), (2, -1, "t .* at least 0")],
)
def test_bad_arguments(n, t, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lineage_pmf(n, t)
