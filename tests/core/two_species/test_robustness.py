import numpy as np
import pytest
from scipy import integrate, stats

from iglass_core import SpeciesPair
from iglass_core.two_species.departures import Departure, LocusModel
from iglass_core.two_species.robustness import Regime

DEPARTURES = [{"migration": 0.05}, {"pulse": 0.1, "pulse_time": 0.5}, {"rate_cv": 0.3}, {"rate_cv": 0.02}]


def regime(tau=2.0, n=(3, 2), **departure):
    return Regime(LocusModel(*n, 0.5, 2.0, tau, Departure(**departure)))


@pytest.mark.parametrize("tau", [0.0, 0.1, 10.0])
def test_within_the_model_the_errors_are_the_usual_ones(tau):
    loci = (1, 20, 100_000)
    found = regime(tau).errors(loci)
    for column, count in enumerate(loci):
        for row, name in enumerate(("glass", "exact")):
            usual = SpeciesPair(3, 2, count, 0.5, 2).error(tau, name)
            assert found.root_mse[row, column] == pytest.approx(usual.mse**0.5, rel=5e-4)
            assert found.bias[row, column] == pytest.approx(usual.bias, abs=5e-4 * usual.mse**0.5)
    assert found.root_mse[2] == pytest.approx(np.power(loci, -0.5))


@pytest.mark.parametrize("departure", DEPARTURES, ids=str)
@pytest.mark.parametrize("loci", [1, 30, 100_000])
def test_the_bias_of_glass_is_the_integral_of_its_survival(departure, loci):
    t = np.concatenate([np.linspace(0, 2.5, 5001), np.linspace(2.505, 40, 1500)])
    mean = integrate.trapezoid(SpeciesPair(3, 2, loci, 0.5, 2).glass_survival(t, 2, **departure), t)
    assert regime(**departure).errors((loci,)).bias[0, 0] == pytest.approx(mean - 2, rel=5e-4, abs=1e-4)


@pytest.mark.parametrize("departure", DEPARTURES[:3], ids=str)
@pytest.mark.parametrize("loci", [1, 12, 300])
def test_all_three_estimators_follow_simulated_studies(departure, loci):
    pair, studies, found = SpeciesPair(3, 2, loci, 0.5, 2), 300 if loci > 100 else 4000, regime(**departure)
    glass = pair.simulate(2, studies, seed=2, **departure)
    means = SpeciesPair(1, 1, 1, 0.5, 2).simulate(2, studies * loci, seed=3, **departure).reshape(studies, -1)
    errors, x = found.errors((loci,)), np.linspace(*found.span(loci, 0.01), 50)
    for row, estimates in enumerate([glass, pair.estimate(glass), means.mean(axis=1) - 1]):
        assert stats.ttest_1samp((estimates - 2) ** 2, errors.root_mse[row, 0] ** 2).pvalue > 0.002
        seen = (estimates[:, None] > x).mean(axis=0)
        assert np.abs(seen - found.survivals(x, loci)[row]).max() < 1.8 / studies**0.5  # Kolmogorov's bound at 0.3%


@pytest.mark.parametrize("loci", [1, 5, 100_000])
def test_within_the_model_the_mean_is_gamma(loci):
    law = stats.gamma(loci, loc=1, scale=1 / loci)
    x = law.ppf([0.01, 0.3, 0.9])
    assert regime().survivals(x, loci)[2] == pytest.approx(law.sf(x), abs=5e-4)


@pytest.mark.parametrize("departure", [{"migration": 1e-4}, {"rate_cv": 0.1}, {"migration": 1}], ids=str)
def test_the_best_number_of_loci_is_the_best_of_all(departure):
    found = regime(**departure)
    assert found.best_loci(100_000) == 1 + found.errors(tuple(range(1, 120))).root_mse[0].argmin()


def test_within_the_model_more_loci_never_hurt():
    assert regime().best_loci(100_000) == 100_000


def test_a_pool_of_simulated_loci_stands_in_for_the_theory():
    exact = regime(migration=0.05)
    pooled = Regime(exact.locus, np.sort(SpeciesPair(3, 2, 1, 0.5, 2).simulate(2, 40_000, migration=0.05)))
    assert pooled.errors((1, 50)).root_mse == pytest.approx(exact.errors((1, 50)).root_mse, rel=0.02)
    assert np.isnan(pooled.errors((2001,)).bias[:, 0]).tolist() == [True, True, False]


def test_a_faint_pulse_gives_the_mean_its_tiny_bias():
    found = Regime(LocusModel(1, 1, 1.0, 1.0, 2.0, Departure(pulse=1e-6, pulse_time=0.5))).errors((1,))
    assert found.bias[2, 0] == pytest.approx(-1e-6 * 1.5, rel=1e-6)
