import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad_vec

from iglass_core import SpeciesPair
from iglass_core.simulate.differences import fewest_differences
from iglass_core.species_tree import SpeciesTree
from iglass_core.two_species.sequences import sequence_bias


def final(pair, tau, theta, sites, loci=None):
    *_, last = sequence_bias(pair, tau, theta, sites, loci)
    assert last.progress == 1
    return last


def jukes_cantor(differences, sites, theta):
    """Times in coalescent units, infinite where a locus is saturated."""
    with np.errstate(divide="ignore"):
        return -0.75 * np.log(np.maximum(1 - differences / sites / 0.75, 0)) / theta


@pytest.mark.parametrize(
    ("theta", "loci", "mean", "zero"),
    [(0.01, 1, 2.0027, 0.0011), (0.01, 10, 0.7096, 0.0113), (0.01, 300, 0.1616, 0.2890), (0.001, 10, 0.0112, 0.9944)],
)
def test_known_values_at_500_sites(theta, loci, mean, zero):
    found = final(SpeciesPair(loci=loci), 1, theta, 500)
    assert [1 + found.glass[0], found.zero[0]] == pytest.approx([mean, zero], abs=5e-5)
    assert found.simulated == 0


@pytest.mark.parametrize(
    ("tau", "theta", "sites", "loci"),
    [(0, 0.05, 300, 4), (0.7, 2.0, 101, 2), (1, 0.02, 3000, 100_000), (10, 10, 20, 3)],
)
def test_one_lineage_against_adaptive_quadrature(tau, theta, sites, loci):
    d = np.arange(sites + 1)

    def density(v):
        return stats.binom.pmf(d, sites, 0.75 * (1 - np.exp(-4 * theta * (tau + v) / 3))) * np.exp(-v)

    below = np.append(0, quad_vec(density, 0, 40, epsabs=1e-14, points=[0.01, 0.1, 1, 4])[0].cumsum())
    least = -np.diff(np.maximum(1 - below, 0) ** loci)
    times = jukes_cantor(d, sites, theta)
    dated = np.isfinite(times)
    found = final(SpeciesPair(loci=loci), tau, theta, sites)
    for bias, estimates in ((found.glass, times[dated]), (found.iglass, np.maximum(times[dated] - 1 / loci, 0))):
        assert bias[0] == pytest.approx(np.average(estimates, weights=least[dated]) - tau, abs=1e-8)
    assert found.undated[0] == pytest.approx(least[~dated].sum(), abs=1e-9)
    assert found.saturated == pytest.approx(1 - below[dated.sum()], abs=1e-9)


@pytest.fixture(scope="module")
def msprime_differences():
    """The fewest A–B differences at each of 1,500 loci of 100 sites, at τ = 0.5 and θ = 0.2."""
    import msprime

    demography = msprime.Demography()
    for name, size in {"A": 2, "B": 1, "AB": 1}.items():
        demography.add_population(name=name, initial_size=size)
    demography.add_population_split(time=0.5, derived=["A", "B"], ancestral="AB")
    trees = msprime.sim_ancestry(
        {"A": 3, "B": 2}, demography=demography, ploidy=1, sequence_length=100, num_replicates=1500, random_seed=3
    )
    sites = [msprime.sim_mutations(t, 0.1, random_seed=k + 1).genotype_matrix() for k, t in enumerate(trees)]
    return np.array([(g[:, :3, None] != g[:, None, 3:]).sum(axis=0).min() for g in sites])


def test_simulated_differences_against_msprime(msprime_differences):
    tree = SpeciesTree.from_newick("(A:0.5[&size=2],B:0.5);")
    ours = fewest_differences(tree, 3, 2, 0.2, 100, 20_000, np.random.default_rng(1))
    assert stats.ks_2samp(ours, msprime_differences).pvalue > 0.01


def test_simulated_bias_against_msprime(msprime_differences):
    pair = SpeciesPair(3, 2, 5, size_a=2)
    found, glass = final(pair, 0.5, 0.2, 100), jukes_cantor(msprime_differences, 100, 0.2).reshape(-1, 5).min(axis=1)
    for bias, error, draws in (
        (found.glass, found.glass_error, glass),
        (found.iglass, found.iglass_error, pair.estimate(glass)),
    ):
        assert 0 < error[0] < stats.sem(draws)
        assert bias[0] == pytest.approx(draws.mean() - 0.5, abs=3 * np.hypot(error[0], stats.sem(draws)))


def test_standard_errors_match_the_spread_over_seeds():
    runs = [list(sequence_bias(SpeciesPair(2, 1, 3), 1, 0.1, 50, seed=seed))[-1] for seed in range(24)]
    spread = np.std([run.glass[0] for run in runs], ddof=1)
    assert 0.6 < spread / np.mean([run.glass_error[0] for run in runs]) < 1.5


def test_more_loci_than_were_simulated_are_left_out():
    assert final(SpeciesPair(2, 2, 1), 1, 0.01, 100, [1, 10, 100_000]).loci.tolist() == [1, 10]


def test_the_mse_and_the_zeros_of_iglass_against_plain_draws():
    rng, pair, (tau, theta, sites) = np.random.default_rng(3), SpeciesPair(loci=3), (0.6, 0.02, 300)
    times = tau + rng.exponential(size=(200_000, 3))
    fewest = rng.binomial(sites, -0.75 * np.expm1(-4 * theta * times / 3)).min(axis=1)
    glass = -0.75 * np.log1p(-fewest / (0.75 * sites)) / theta
    iglass = np.maximum(glass - 1 / 3, 0)
    (found,) = sequence_bias(pair, tau, theta, sites)
    expected = [np.mean((glass - tau) ** 2), np.mean((iglass - tau) ** 2), np.mean(iglass == 0)]
    assert np.ravel([found.glass_mse, found.iglass_mse, found.iglass_zero]) == pytest.approx(expected, rel=0.02)
