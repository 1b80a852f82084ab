import itertools

import numpy as np
import pytest
from scipy import stats

from iglass_core.coalescent.wright_fisher import wright_fisher_survival
from iglass_core.simulate.wright_fisher import ancestry, first_waits


def test_one_generation_by_counting_every_choice_of_parents():
    distinct = np.mean([len(set(parents)) == 4 for parents in itertools.product(range(6), repeat=4)])
    assert wright_fisher_survival(4, 6, [0.9, 1, 3.5]) == pytest.approx([1, distinct, distinct**3])


def test_a_large_population_gives_the_exponential():
    assert wright_fisher_survival(5, 10**9, 10**8) == pytest.approx(np.exp(-1), rel=1e-8)


def test_the_sample_must_fit_in_the_population():
    with pytest.raises(ValueError, match="n must be a whole number from 1 to 3"):
        wright_fisher_survival(4, 3, 1)


@pytest.mark.parametrize(("n", "copies"), [(4, 10), (2, 1000)])
def test_simulated_waits_have_the_exact_mean(n, copies):
    waits = np.concatenate(list(itertools.islice(first_waits(n, copies, np.random.default_rng(1)), 8)))
    assert stats.ttest_1samp(waits, 1 / (1 - wright_fisher_survival(n, copies, 1))).pvalue > 0.01


def test_an_ancestry_joins_every_lineage_once_and_takes_the_right_time():
    rng = np.random.default_rng(1)
    events = ancestry(30, 30, rng)
    assert sorted(node for _, family in events for node in family) == list(range(30 + len(events) - 1))
    # Of three copies among four, all share a parent with probability 1/16, and two do with probability 9/16.
    expected = (1 + 9 / 16 * 4) / (10 / 16)
    assert stats.ttest_1samp([ancestry(3, 4, rng)[-1][0] for _ in range(2000)], expected).pvalue > 0.01
