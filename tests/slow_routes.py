"""Plain, slow versions of the theory, in exact or many-digit arithmetic. They share no code with the product."""

import functools
import itertools
import math

import mpmath
import numpy as np
from scipy.integrate import quad, solve_ivp


def tavare(n, t):
    """Eq. 4 of Jewett & Rosenberg, with enough digits to survive its alternating signs."""
    with mpmath.workdps(30 + n):
        weights = [
            (2 * i - 1) * mpmath.ff(n, i) / mpmath.rf(n, i) * mpmath.exp(-math.comb(i, 2) * mpmath.mpf(t))
            for i in range(n + 1)
        ]
        return np.array(
            [
                float(
                    sum(
                        (-1) ** (i - k) * weights[i] * math.perm(k + i - 2, i - 1) / math.factorial(i - k)
                        for i in range(k, n + 1)
                    )
                    / math.factorial(k)
                )
                for k in range(1, n + 1)
            ]
        )


@functools.cache
def conditional_moments(loci):
    """E[V] (Eq. 5) and E[V²], given the lineages (a, b) that reach the split at each locus."""
    rate = sum(math.comb(a + b, 2) for a, b in loci)
    first = second = 0.0
    for index, (a, b) in enumerate(loci):
        for pairs, state in ((math.comb(a, 2), (a - 1, b)), (math.comb(b, 2), (a, b - 1))):
            if pairs:
                later = conditional_moments((*loci[:index], state, *loci[index + 1 :]))
                first, second = first + pairs * later[0], second + pairs * later[1]
    mean = (1 + first) / rate
    return mean, (2 * mean + second) / rate


def literal_moments(n_a, n_b, tau, size_a=1.0, size_b=1.0):
    """Eq. 3: E[V] and E[V²] as sums over the lineage counts of all loci at once."""
    options = [
        [
            ((a + 1, b + 1), p * q)
            for (a, p), (b, q) in itertools.product(
                enumerate(tavare(m, tau / size_a)), enumerate(tavare(n, tau / size_b))
            )
        ]
        for m, n in zip(n_a, n_b, strict=True)
    ]
    return sum(
        math.prod(probability for _, probability in choice)
        * np.array(conditional_moments(tuple(state for state, _ in choice)))
        for choice in itertools.product(*options)
    )


def integrated_survival(n_a, n_b, loci, tau, v):
    """P(V ≥ v), by integrating the forward equations of the states (a, b) with the probability of having met."""
    a, b = np.arange(1, n_a + 1)[:, None], np.arange(1, n_b + 1)

    def change(_, y):
        p = y[:-1].reshape(n_a, n_b)
        flow = -p * (a + b) * (a + b - 1) / 2
        flow[:-1] += (p * a * (a - 1) / 2)[1:]
        flow[:, :-1] += (p * b * (b - 1) / 2)[:, 1:]
        return np.append(flow, (p * a * b).sum())

    start = np.append(np.outer(tavare(n_a, tau), tavare(n_b, tau)), 0.0)
    met = solve_ivp(change, (0, v[-1]), start, "DOP853", t_eval=v, rtol=1e-12, atol=1e-20).y[-1]
    return np.exp(loci * np.log1p(-met))


def approximate_survival(n_a, n_b, loci, t_a, t_b, v):
    """Eq. 18, with the mean counts taken from Eq. 4."""

    def mean(n, t):
        return tavare(n, t) @ np.arange(1, n + 1)

    return math.exp(-loci * quad(lambda z: mean(n_a, t_a + z) * mean(n_b, t_b + z), 0, v, epsrel=1e-11)[0])


def msprime_first_coalescences(n_a, n_b, tau, loci, seed, size_a=1.0, size_b=1.0):
    """The first A–B coalescence time at each of `loci` loci, from msprime's whole trees."""
    import msprime

    demography = msprime.Demography()
    for name, size in {"A": size_a, "B": size_b, "AB": 1.0}.items():
        demography.add_population(name=name, initial_size=size)
    demography.add_population_split(time=tau, derived=["A", "B"], ancestral="AB")
    times = []
    for sequence in msprime.sim_ancestry(
        {"A": n_a, "B": n_b}, demography=demography, ploidy=1, num_replicates=loci, random_seed=seed
    ):
        tree = sequence.first()
        times.append(min(tree.tmrca(i, n_a + j) for i in range(n_a) for j in range(n_b)))
    return np.array(times)
