import itertools
import json

import msprime
import numpy as np
import pytest
from scipy import integrate, linalg, special, stats

from iglass_core import SpeciesPair


def slow_survival(pair, times, tau, migration=0, pulse=0, pulse_time=0):
    """The whole generator as a dense matrix, with SciPy's exponential."""
    sides = [[(i, k - i) for k in range(1, n + 1) for i in range(k + 1)] for n in (pair.n_a, pair.n_b)]
    index = {(*a, *b): place for place, (a, b) in enumerate(itertools.product(*sides))}

    def generator(sizes, rate):
        matrix = np.zeros((len(index) + 1,) * 2)
        for state, row in index.items():
            for slot, k in enumerate(state):
                step = np.eye(4, dtype=int)[slot]
                if k > 1:
                    matrix[row, index[tuple(state - step)]] += k * (k - 1) / 2 / sizes[slot % 2]
                if k:
                    matrix[row, index[tuple(state - step + np.eye(4, dtype=int)[slot ^ 1])]] += k * rate
            matrix[row, -1] = state[0] * state[2] / sizes[0] + state[1] * state[3] / sizes[1]
        return matrix - np.diag(matrix.sum(axis=1))

    def jump(probability):
        matrix = np.zeros((len(index) + 1,) * 2)
        matrix[-1, -1] = 1
        for (w, x, y, z), row in index.items():
            for i, j in itertools.product(range(w + 1), range(y + 1)):
                matrix[row, index[w - i, x + i, y - j, z + j]] += stats.binom.pmf([i, j], [w, y], probability).prod()
        return matrix

    apart, joined = generator((pair.size_a, pair.size_b), migration), generator((1, 1), 0)
    stages = [(0, pulse_time, apart, jump(pulse)), (pulse_time, tau, apart, jump(1)), (tau, np.inf, joined, jump(0))]
    found = []
    for t in times:
        state = np.eye(len(index) + 1)[index[pair.n_a, 0, 0, pair.n_b]]
        for start, end, rates, after in stages:
            state = state @ linalg.expm(rates * (np.clip(t, start, end) - start)) @ after
        found.append(np.exp(special.xlog1py(pair.loci, -min(state[-1], 1))))
    return found


def test_the_reference_values(shared):
    for case in json.loads((shared / "reference" / "departures.json").read_text())["glass_survival"]:
        found = SpeciesPair(**case["pair"]).glass_survival(case["t"], case["tau"], **case["options"])
        assert found == pytest.approx(case["survival"], abs=1e-8)


@pytest.mark.parametrize(
    ("pair", "tau", "options", "times"),
    [
        (SpeciesPair(1, 1, 10), 2, {"migration": 0.02}, [0, 1e-9, 0.5, 2, 2.2]),
        (SpeciesPair(4, 3, 100_000), 1, {"migration": 0.5}, [1e-7, 1e-4, 1e-3, 3e-3]),
        (SpeciesPair(10, 1, 3, 0.01, 100), 10, {"migration": 1e-3}, [0.01, 9, 10.01]),
        (SpeciesPair(2, 3, 1, 3, 0.2), 40, {"migration": 500}, [1e-3, 0.1, 1, 41]),
        (SpeciesPair(2, 2, 10**7), 3, {"migration": 1e-8}, [1, 3, 3 + 1e-7]),
        (SpeciesPair(3, 3, 2, 2, 0.5), 1, {"migration": 0.3, "pulse": 0.4, "pulse_time": 0.2}, [0.1, 0.21, 0.9, 1.3]),
        (SpeciesPair(3, 2, 1000), 1, {"pulse": 1}, [0, 1e-9, 1e-4]),
        (SpeciesPair(2, 2, 4), 0, {"migration": 1}, [0, 0.1]),
    ],
)
def test_gene_flow_agrees_with_the_dense_exponential(pair, tau, options, times):
    assert pair.glass_survival(times, tau, **options) == pytest.approx(
        slow_survival(pair, times, tau, **options), abs=1e-8
    )


def test_with_no_departure_it_is_the_overshoot():
    pair, v = SpeciesPair([3, 100, 3], [2, 40, 2], size_a=0.5), np.array([0, 1e-4, 0.01, 0.3])
    assert pair.glass_survival(0.2 + v, 0.2) == pytest.approx(pair.survival(v, 0.2), abs=1e-11)
    assert pair.glass_survival(0.1, 0.2) == 1


def test_the_largest_sample_with_almost_no_flow_is_the_overshoot():
    pair, v = SpeciesPair(10, 10, 2, 0.5, 2), np.array([1e-3, 0.02, 0.3])
    assert pair.glass_survival(0.4 + v, 0.4, migration=1e-13) == pytest.approx(pair.survival(v, 0.4), abs=1e-10)


@pytest.mark.parametrize(
    ("pair", "tau", "cv", "t", "flow"),
    [
        (SpeciesPair(2, 2, 20), 3, 0.3, 2, {}),
        (SpeciesPair(40, 30, 100_000), 0.05, 0.2, 0.02, {}),
        (SpeciesPair(1, 1, 3), 0, 2, 1e-3, {}),
        (SpeciesPair(3, 1, 50), 1, 1e-3, 1.001, {}),
        (SpeciesPair(2, 1, 5), 2, 0.5, 0.7, {"migration": 0.1, "pulse": 0.2, "pulse_time": 0.5}),
    ],
)
def test_unequal_rates_agree_with_adaptive_quadrature(pair, tau, cv, t, flow):
    one, rate = SpeciesPair(pair.n_a, pair.n_b), stats.gamma(cv**-2, scale=cv**2)

    def met(share):
        times = t / np.maximum(rate.ppf(share), 1e-200)
        return 1 - one.glass_survival(times, tau, **flow)

    ends = np.unique([0, 1, *(rate.cdf(t / onset) for onset in (tau, flow.get("pulse_time")) if onset)])
    total = sum(integrate.tanhsinh(met, *span, atol=1e-14).integral for span in itertools.pairwise(ends))
    expected = (1 - total) ** pair.loci
    assert 0.01 < expected < 0.99
    assert pair.glass_survival(t, tau, rate_cv=cv, **flow) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("options", [{"migration": 0.1}, {"pulse": 0.1, "pulse_time": 0.3}, {"rate_cv": 0.4}])
def test_arrays_broadcast_and_extreme_times_are_sound(options):
    pair = SpeciesPair(2, 3, 4)
    found = pair.glass_survival([[0], [1e-300], [0.9], [1e300]], [0.5, 2], **options)
    assert found[[0, 1, 3]] == pytest.approx(np.array([[1, 1], [1, 1], [0, 0]]), abs=1e-12)
    assert found[2] == pytest.approx([pair.glass_survival(0.9, tau, **options) for tau in (0.5, 2)], abs=1e-11)
    assert pair.glass_survival([], 1, **options).shape == (0,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"migration": -1}, "migration must be"),
        ({"pulse": 1.5}, "pulse must be .* from 0 to 1"),
        ({"pulse": 0.1, "pulse_time": 1}, "pulse_time must be from 0 to below tau"),
        ({"rate_cv": float("nan")}, "rate_cv must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SpeciesPair().glass_survival(0.5, 1, **options)
    with pytest.raises(ValueError, match=message):
        SpeciesPair().simulate(1, 5, **options)


def test_what_is_out_of_reach_is_refused():
    with pytest.raises(ValueError, match="n_a and n_b must be from 1 to 10"):
        SpeciesPair(11, 1).glass_survival(0.5, 1, migration=0.1)
    with pytest.raises(ValueError, match="migration must be from 0 to 10000"):
        SpeciesPair().simulate(1, 5, migration=1e6)


@pytest.mark.parametrize(
    ("pair", "tau", "options", "replicates"),
    [
        (SpeciesPair(8, 8, 2, 0.5, 2), 1, {"migration": 0.05}, 5000),
        (SpeciesPair([1, 4], [3, 2]), 1.5, {"pulse": 0.2, "pulse_time": 0.3, "rate_cv": 0.2}, 10_000),
        (SpeciesPair(30, 20, 5), 0.5, {"rate_cv": 1.5}, 1000),
        (SpeciesPair(1, 2, 20_000), 2, {"migration": 0.01}, 60),
    ],
)
def test_the_simulation_follows_the_theory(pair, tau, options, replicates):
    times = pair.simulate(tau, replicates, seed=5, **options)
    assert stats.kstest(times, lambda t: 1 - pair.glass_survival(t, tau, **options)).pvalue > 0.01


@pytest.mark.parametrize(
    ("n_a", "migration", "pulse", "cv"), [(12, 0.1, 0, 0), (3, 0, 0.3, 0), (2, 0.2, 0.2, 0.4)], ids=str
)
def test_the_simulation_follows_msprime(n_a, migration, pulse, cv):
    demography = msprime.Demography()
    for name, size in (("A", 0.3), ("B", 2), ("root", 1)):
        demography.add_population(name=name, initial_size=size)
    demography.set_symmetric_migration_rate(["A", "B"], migration)
    demography.add_mass_migration(0.2, source="A", dest="B", proportion=pulse)
    demography.add_population_split(1.5, derived=["A", "B"], ancestral="root")
    runs = msprime.sim_ancestry(
        {"A": n_a, "B": 2}, demography=demography, ploidy=1, num_replicates=2000, random_seed=3, record_provenance=False
    )
    trees = (run.first() for run in runs)
    theirs = np.array([min(tree.tmrca(a, n_a + b) for a in range(n_a) for b in (0, 1)) for tree in trees])
    if cv:
        theirs *= stats.gamma(cv**-2, scale=cv**2).rvs(len(theirs), random_state=1)
    options = {"migration": migration, "pulse": pulse, "pulse_time": 0.2, "rate_cv": cv}
    assert stats.ks_2samp(SpeciesPair(n_a, 2, 1, 0.3, 2).simulate(1.5, 20_000, **options), theirs).pvalue > 0.01
