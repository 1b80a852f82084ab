import itertools
import math

import numpy as np
import pytest
import slow_routes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad

from iglass_core import SpeciesPair

METHODS = ["exact", "approximate"]
lineages = st.integers(1, 12) | st.integers(1, 100)
sizes = st.just(1.0) | st.floats(0.01, 100)
pairs = st.builds(SpeciesPair, lineages, lineages, st.integers(1, 20) | st.integers(1, 100_000), sizes, sizes)
times = st.floats(0, 0.1) | st.floats(0, 10)
methods = st.sampled_from(METHODS)


@pytest.mark.parametrize("method", METHODS)
def test_reference_overshoots(reference, method):
    for case in reference["overshoot"]:
        pair = SpeciesPair(**case["pair"])
        assert_allclose(pair.mean_overshoot(case["tau"], method), case[method]["mean"], rtol=1e-9)
        assert_allclose(pair.survival(case["v"], case["tau"], method), case[method]["survival"], rtol=0, atol=1e-12)


def test_reference_estimates_and_intervals(reference):
    for case in reference["estimate"]:
        pair = SpeciesPair(**case["pair"])
        assert_allclose([pair.estimate(case["glass"], m) for m in METHODS], [case[m] for m in METHODS], rtol=1e-9)
        assert_allclose(pair.interval(case["glass"]), case["interval_95"], rtol=1e-9)


@pytest.mark.parametrize("estimator", ["glass", *METHODS])
def test_reference_errors(reference, estimator):
    for case in reference["error"]:
        error = SpeciesPair(**case["pair"]).error(case["tau"], estimator)
        assert_allclose(error.bias, case[estimator]["bias"], rtol=0, atol=1e-10)
        assert_allclose(error.mse, case[estimator]["mse"], rtol=1e-8)


@pytest.mark.parametrize(
    ("n_a", "n_b", "tau", "size_a", "size_b"),
    [
        ([3] * 3, [2] * 3, 0.3, 1, 1),
        ([4, 1, 2], [1, 3, 2], 0.8, 0.3, 5),
        ([100], [100], 0, 1, 1),
        ([23], [25], 0, 1, 1),
    ],
)
def test_the_papers_literal_sum(n_a, n_b, tau, size_a, size_b):
    pair = SpeciesPair(n_a, n_b, size_a=size_a, size_b=size_b)
    mean, square = slow_routes.literal_moments(n_a, n_b, tau, size_a, size_b)
    assert_allclose(pair.mean_overshoot(tau), mean, rtol=1e-9)
    assert_allclose(pair.error(tau, "glass").mse, square, rtol=1e-7)


@pytest.mark.parametrize(
    ("n_a", "n_b", "loci", "tau"), [(100, 100, 100_000, 0.001), (100, 1, 1, 0), (37, 81, 3, 0.02), (16, 9, 700, 2.2)]
)
def test_survival_against_an_ode_solver(n_a, n_b, loci, tau):
    pair = SpeciesPair(n_a, n_b, loci)
    v = pair.mean_overshoot(tau) * np.array([0.01, 0.3, 1, 3, 9])
    assert_allclose(pair.survival(v, tau), slow_routes.integrated_survival(n_a, n_b, loci, tau, v), rtol=0, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_hundreds_of_distinct_samples(method):
    n_a, n_b = np.random.default_rng(1).integers(1, [[24], [18]], (2, 500))
    pair, tau, v = SpeciesPair(n_a, n_b, size_a=0.5, size_b=3), 0.02, np.array([1e-6, 2e-5, 1e-4])
    each = [SpeciesPair(a, b, 1, 0.5, 3).survival(v, tau, method) for a, b in zip(n_a, n_b, strict=True)]
    assert_allclose(pair.survival(v, tau, method), np.prod(each, axis=0), rtol=0, atol=1e-12)
    mean = pair.mean_overshoot(tau, method)
    assert_allclose(pair.estimate([0, 1e-7, tau + mean], method), [0, 0, tau], rtol=0, atol=1e-9 * mean)
    assert_allclose(pair.estimate(np.full(50, tau + mean), method), tau, rtol=0, atol=1e-9 * mean)
    ends = np.array(pair.interval(tau))
    assert_allclose(pair.survival(tau - ends, ends), [0.025, 0.975], rtol=1e-9)


def test_approximation_against_adaptive_quadrature():
    found = SpeciesPair(7, 3, 2, size_a=2, size_b=0.5).survival(0.15, 0.2, "approximate")
    assert_allclose(found, slow_routes.approximate_survival(7, 3, 2, 0.1, 0.4, 0.15), rtol=1e-10)


def test_theory_and_simulation_against_msprime():
    pair, tau = SpeciesPair(4, 3, 2, size_a=3.0, size_b=0.5), 0.4
    glass = slow_routes.msprime_first_coalescences(4, 3, tau, 8000, 1, 3.0, 0.5).reshape(-1, 2).min(axis=1)
    assert stats.kstest(glass - tau, lambda v: 1 - pair.survival(v, tau)).pvalue > 0.01
    assert stats.ks_2samp(glass, pair.simulate(tau, 50_000)).pvalue > 0.01


@given(pairs, times, methods)
def test_survival_falls_from_one(pair, tau, method):
    probabilities = pair.survival(np.append(0, np.geomspace(1e-10, 100, 300)), tau, method)
    assert probabilities[0] == 1
    assert 0 <= probabilities[-1] < 1e-15
    assert (np.diff(probabilities) <= 1e-15).all()


@given(pairs, methods)
def test_g_rises_under_its_ceiling(pair, method):
    tau = np.append(0, np.geomspace(1e-5, 1e4, 200))
    means = pair.mean_overshoot(tau, method)
    assert (np.diff(tau + means) > 0).all()
    assert means[0] > 0
    assert_allclose(means[-1], 1 / pair.loci, rtol=1e-9)


@given(pairs, times, methods)
def test_estimate_undoes_g(pair, tau, method):
    mean = pair.mean_overshoot(tau, method)
    assert mean <= 1 / pair.loci
    assert_allclose(pair.mean_overshoot([tau], method), mean, rtol=1e-9)
    assert_allclose(pair.estimate(tau + mean, method), tau, rtol=1e-12, atol=1e-9 * mean)
    assert pair.estimate(0.999 * pair.mean_overshoot(0, method), method) == 0


@given(pairs, times, methods)
def test_a_and_b_swap(pair, tau, method):
    swapped = SpeciesPair(pair.n_b, pair.n_a, pair.loci, pair.size_b, pair.size_a)
    assert_allclose(swapped.mean_overshoot(tau, method), pair.mean_overshoot(tau, method), rtol=1e-10)


@given(pairs, st.floats(0.001, 10), st.sampled_from([0.5, 0.95, 0.999]))
def test_the_intervals_ends_leave_equal_tails(pair, glass, level):
    for end, probability in zip(pair.interval(glass, level), [(1 - level) / 2, (1 + level) / 2], strict=True):
        found = pair.survival(glass - end, end)
        assert found == pytest.approx(probability, abs=1e-7) if end > 0 else found >= probability - 1e-7


@pytest.mark.parametrize(("loci", "tau"), [(1, 0.0), (7, 0.05), (20, 3.0), (100_000, 10.0)])
def test_errors_of_one_lineage_a_species_in_closed_form(loci, tau):
    pair, scaled = SpeciesPair(loci=loci), min(loci * tau, 1)
    kept = math.exp(scaled - 1)  # the probability that GLASS − 1/L is positive
    error = pair.error(tau)
    assert error.zero == pytest.approx(1 - kept, abs=1e-12)
    assert error.bias * loci == pytest.approx(kept - scaled, abs=1e-10)
    untruncated = pair.error(tau, "untruncated")
    assert untruncated.bias * loci == pytest.approx(0, abs=1e-12)
    assert untruncated.mse * loci**2 == pytest.approx(1, rel=1e-10)


@pytest.mark.parametrize(
    ("pair", "tau"), [(SpeciesPair(100, 60, 1), 0.002), (SpeciesPair(30, 2, 2, 0.01, 9), 0.0), (SpeciesPair(5, 5), 2)]
)
def test_errors_against_adaptive_quadrature(pair, tau):
    least = pair.estimate(tau)
    edges = least + np.append(0, np.geomspace(1e-6, 40, 12))

    def integral(weight):
        spans = itertools.pairwise(edges)
        return sum(quad(lambda x: weight(x) * pair.estimate_survival(x, tau), *span, epsabs=1e-16)[0] for span in spans)

    error = pair.error(tau)
    assert error.bias == pytest.approx(least - tau + integral(lambda x: 1), abs=1e-10)
    assert error.mse == pytest.approx((least - tau) ** 2 + integral(lambda x: 2 * (x - tau)), rel=1e-7)


@pytest.mark.parametrize(
    ("pair", "tau"),
    [(SpeciesPair(2, 2, 1), 0.1), (SpeciesPair(30, 5, 10, 0.2, 4), 0.3), (SpeciesPair([3, 1, 1], [2, 6, 6]), 1.0)],
)
def test_simulated_errors_and_coverage(pair, tau):
    count = 40_000
    glass = pair.simulate(tau, count, seed=2)
    for estimator in METHODS:
        missed, error = pair.estimate(glass, estimator) - tau, pair.error(tau, estimator)
        for draws, exact in ((missed, error.bias), (missed**2, error.mse), (missed == -tau, error.zero)):
            assert abs(draws.mean() - exact) <= 4 * draws.std() / count**0.5
    low, high = pair.interval(glass)
    assert np.mean((low <= tau) & (tau <= high)) == pytest.approx(0.95, abs=4 * (0.95 * 0.05 / count) ** 0.5)


def test_shapes_follow_the_arguments():
    pair, grid = SpeciesPair(3, 2, 4), np.linspace(0.1, 1, 6).reshape(2, 3)
    for compute in (pair.mean_overshoot, pair.estimate, lambda t: pair.error(t).mse, lambda t: pair.survival(0.1, t)):
        assert isinstance(compute(0.5), float)
        assert compute([]).shape == (0,)
        assert_allclose(compute(grid), [[compute(t) for t in row] for row in grid], rtol=1e-9)
    assert pair.survival(grid, [0.1, 0.2, 0.3]).shape == (2, 3)
    assert pair.survival([], 1).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SpeciesPair(0, 1), "n_a .* 1 to 100"),
        (lambda: SpeciesPair(1, [2, 101]), "n_b .* 1 to 100"),
        (lambda: SpeciesPair("4", 1), "n_a"),
        (lambda: SpeciesPair([], []), "n_a .* empty"),
        (lambda: SpeciesPair([1, 2], [1, 2, 3]), "n_a gives 2 and n_b gives 3"),
        (lambda: SpeciesPair([1, 2], 3, loci=5), "loci gives 5"),
        (lambda: SpeciesPair(loci=0), "loci .* from 1"),
        (lambda: SpeciesPair(size_b=0), "size_b .* from 1e-06"),
        (lambda: SpeciesPair().survival(-1, 1), "v .* at least 0"),
        (lambda: SpeciesPair().survival([1, 2], [1, 2, 3]), "v and tau"),
        (lambda: SpeciesPair().mean_overshoot(math.nan), "tau"),
        (lambda: SpeciesPair().estimate(1, "quick"), "method .* 'exact', 'approximate'"),
        (lambda: SpeciesPair().interval(1, 95), "level .* between 0 and 1"),
        (lambda: SpeciesPair(2, 1).error(1, "untruncated"), "one lineage"),
        (lambda: SpeciesPair().simulate(1, 0), "replicates"),
        (lambda: SpeciesPair().simulate(1, 5, seed=-1), "seed"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
