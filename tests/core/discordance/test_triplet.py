import msprime
import numpy as np
import pytest
from scipy import stats

from iglass_core.discordance.power import p_value
from iglass_core.discordance.topologies import gene_tree_probabilities
from iglass_core.discordance.triplet import TOPOLOGIES, Triplet
from iglass_core.simulate.triplets import simulate_triplets

PULSED = Triplet(branch=0.5, pulse=0.2, lag=0.7)


def test_without_a_pulse_it_is_the_general_result():
    general = gene_tree_probabilities("((A:1,B:1):0.4,C:1.4);")
    assert Triplet(0.4).probabilities == pytest.approx([general[topology] for topology in TOPOLOGIES])
    assert Triplet(0.4).d == 0


def msprime_genes():
    demography = msprime.Demography()
    for name in ("A", "B", "C", "AB", "ABC"):
        demography.add_population(name=name, initial_size=1)
    demography.add_mass_migration(0.3, source="B", dest="C", proportion=0.2)
    demography.add_population_split(1, derived=["A", "B"], ancestral="AB")
    demography.add_population_split(1.5, derived=["AB", "C"], ancestral="ABC")
    runs = msprime.sim_ancestry(
        dict.fromkeys("ABC", 1), demography=demography, ploidy=1, num_replicates=5000, random_seed=2
    )
    times = np.array([[run.first().tmrca(*pair) for pair in ((0, 1), (1, 2), (0, 2))] for run in runs])
    return times.argmin(axis=1), np.ptp(times, axis=1)


def own_genes():
    genes = simulate_triplets(1, 0.5, 100_000, 1, 0.2, 0.3)
    return genes.topology, genes.second - genes.first


@pytest.mark.parametrize("simulate", [msprime_genes, own_genes])
def test_topologies_and_branch_lengths_follow_both_simulators(simulate):
    topology, length = simulate()
    assert stats.chisquare(np.bincount(topology), len(topology) * PULSED.probabilities).pvalue > 0.01
    assert stats.ttest_1samp(np.eye(3)[topology] * length[:, None], PULSED.internal_lengths[None]).pvalue.min() > 0.003


@pytest.mark.parametrize("triplet", [PULSED, Triplet(0.1), Triplet(4, 1, 5), Triplet(30)], ids=str)
def test_the_power_is_the_sum_over_all_counts(triplet):
    for genes in (0, 1, 6, 7, 150):
        counts = np.array([(genes - i - j, i, j) for i in range(genes + 1) for j in range(genes + 1 - i)])
        rejected = [p_value(i, j) < 0.05 for _, i, j in counts.tolist()]
        expected = stats.multinomial.pmf(counts, genes, triplet.probabilities) @ rejected if genes else 0
        assert triplet.power(genes) == pytest.approx(expected, abs=1e-9)


def test_with_no_pulse_many_genes_reject_at_the_level():
    assert Triplet(0.2).power(100_000) == pytest.approx(0.05, abs=1e-3)
    assert Triplet(0.2).d_power(100_000, 5) == pytest.approx(0.05)


def test_the_power_of_d_is_close_to_that_of_simulated_studies():
    genes = simulate_triplets(1, 0.5, 2000 * 150, 4, 0.2, 0.3)
    signs = np.array([0, 1, -1])[genes.topology]
    excess = (signs * np.random.default_rng(1).poisson(genes.second - genes.first)).reshape(2000, 150)
    rejected = np.mean(stats.ttest_1samp(excess, 0, axis=1).pvalue < 0.05)
    assert 0.3 < rejected < 0.7
    assert PULSED.d_power(150, theta=2) == pytest.approx(rejected, abs=0.04)


def test_the_genes_needed_are_the_first_to_reach_the_power():
    needed = PULSED.genes_needed()
    assert PULSED.power(needed - 1) < 0.8 <= PULSED.power(needed)
    assert Triplet(0.5).genes_needed() is None
