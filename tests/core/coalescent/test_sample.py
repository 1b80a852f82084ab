import math

import mpmath
import msprime
import numpy as np
import pytest
from scipy import integrate, special, stats

from iglass_core.coalescent.history import SizeHistory
from iglass_core.coalescent.sample import Sample
from iglass_core.simulate.population import simulate_loci

HISTORIES = [SizeHistory(growth=5), SizeHistory(0, 0.05, 0.2, 0.25), SizeHistory(1, 4, 0.1, 0.6)]


def gathered(measure, *arguments, **history):
    return np.concatenate([measure(batch) for batch in simulate_loci(*arguments, **history)])


@pytest.mark.parametrize("n", [2, 7, 100])
def test_the_distributions_have_the_textbook_means(n):
    sample, harmonic = Sample(n), sum(1 / i for i in range(1, n))
    for survival, density, mean, expected in (
        (sample.height_survival, sample.height_density, sample.mean_height(), 2 - 2 / n),
        (sample.length_survival, sample.length_density, sample.mean_length(), 2 * harmonic),
    ):
        assert mean == pytest.approx(expected)
        assert integrate.tanhsinh(survival, 0, 90).integral == pytest.approx(expected)
        assert integrate.tanhsinh(density, 0, 3).integral == pytest.approx(1 - survival(3), abs=1e-9)
    assert sample.spectrum(3) == pytest.approx(3 / np.arange(1, n))
    assert [weights @ sample.spectrum(3) for weights in sample.estimator_weights()] == pytest.approx([3, 3])


@pytest.mark.parametrize(("n", "theta", "count"), [(2, 1e-4, 0), (10, 5, 12), (100, 0.3, 2), (60, 4e4, 200_000)])
def test_segregating_sites_have_the_closed_form(n, theta, count):
    with mpmath.workdps(80):
        terms = (
            math.comb(n - 1, i) * (mpmath.mpf(theta) / (i + mpmath.mpf(theta))) ** (count + 1) for i in range(1, n)
        )
        expected = float(sum((-1) ** i * term for i, term in enumerate(terms)))
    assert Sample(n).segregating_survival(count, theta) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("growth", [1e-3, 2, 1e4])
def test_a_pair_under_growth_has_the_closed_form(growth):
    expected = special.hyperu(1, 1, 1 / growth) / growth
    assert Sample(2).mean_height(SizeHistory(growth)) == pytest.approx(expected, rel=1e-8)


def test_a_lasting_change_of_size_rescales_time():
    assert Sample(100).mean_waits(SizeHistory(0, 1e-3, 0, 1e6)) == pytest.approx(Sample(100).mean_waits() / 1000)


def test_the_simulation_follows_the_theory():
    sample, arguments = Sample(12), (12, 8000, 3, 4.0)
    heights = gathered(lambda loci: loci.trees.heights[:, -1], *arguments)
    lengths = gathered(lambda loci: loci.lengths.sum(axis=1), *arguments)
    assert stats.kstest(heights, lambda t: 1 - sample.height_survival(t)).pvalue > 0.01
    assert stats.kstest(lengths, lambda x: 1 - sample.length_survival(x)).pvalue > 0.01
    for weights, variance in zip(sample.estimator_weights(), sample.estimator_variances(4), strict=True):
        estimates = gathered(lambda loci, weights=weights: loci.weighted(weights), *arguments)
        assert stats.ttest_1samp(estimates, 4).pvalue > 0.01
        assert stats.ttest_1samp((estimates - 4) ** 2, variance).pvalue > 0.01


@pytest.mark.parametrize("history", HISTORIES, ids=str)
def test_the_spectrum_follows_both_simulators(history):
    demography = msprime.Demography.isolated_model([1], growth_rate=[history.growth])
    for time, factor in ((history.start, history.bottleneck), (history.end, 1)):
        demography.add_population_parameters_change(time, initial_size=factor * math.exp(-history.growth * time))
    runs = msprime.sim_ancestry(
        {0: 5}, demography=demography, ploidy=1, num_replicates=1500, random_seed=1, record_provenance=False
    )
    theirs = [run.allele_frequency_spectrum(mode="branch", polarised=True)[1:-1] for run in runs]
    ours = gathered(
        lambda loci: np.column_stack([loci.weighted(row) for row in np.eye(4)]), 5, 20_000, 1, 2, **vars(history)
    )
    for simulated in (theirs, ours):
        assert stats.ttest_1samp(simulated, Sample(5).spectrum(2, history)[None]).pvalue.min() > 0.002


def test_more_loci_leave_the_earlier_ones_alone():
    few, many = (gathered(lambda loci: loci.mutations, 50, count, 1, 3.0) for count in (450, 900))
    assert np.array_equal(few, many[:450])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Sample(1), "n must be a whole number from 2"),
        (lambda: Sample(3).spectrum(0), "theta must be above 0"),
        (lambda: SizeHistory(growth=-1), "growth must be"),
        (lambda: SizeHistory(start=2, end=1), "end must be at least start"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
