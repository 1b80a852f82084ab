"""GLASS and iGLASS when coalescence times are estimated from sequences (DeGiorgio & Degnan 2014).

A locus's time is the Jukes–Cantor time of its closest A–B pair of sequences, −¾·ln(1 − 4d/3s)/θ for d differences at
s sites. A locus with d ≥ ¾·s is saturated: it has no finite time, and is left out of the minimum.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._support.cache import cached
from .._support.checks import Floats, InputError, Ints, real, whole
from .._support.quadrature import Panels, gauss_rule
from ..simulate.differences import fewest_differences
from ..species_tree import SpeciesTree
from .grids import corrections
from .pair import MAX_LOCI, SpeciesPair

MAX_SITES = 10_000
BATCHES = 20
_PIECE = 10**7  # sites on branches in one piece of a simulation: about 40 ms
_PIECES = 250


@dataclass(frozen=True)
class SequenceBias:
    """Biases in coalescent units, one for each number of `loci`, given that some locus has a finite time.

    Attributes
    ----------
    glass, iglass
        The biases; `glass_error` and `iglass_error` are their standard errors, 0 where the result is exact.
    zero, undated
        The chance that the GLASS time is 0, and that every locus is saturated.
    saturated
        The chance that one locus is saturated.
    simulated, progress
        The loci simulated so far (0 where the result is exact), and their share of all that will be.
    """

    loci: Ints
    glass: Floats
    glass_error: Floats
    iglass: Floats
    iglass_error: Floats
    zero: Floats
    undated: Floats
    saturated: float
    simulated: int = 0
    progress: float = 1.0


def _log_factorials(n: int) -> Floats:
    return np.array([math.lgamma(k + 1) for k in range(n + 1)])


@cached
def _fewer_than(tau: float, theta: float, sites: int) -> Floats:
    """The chance that two sequences differ at fewer than d sites, for d = 0 up to the first saturated count.

    The count is Binomial(s, ¾(1 − exp(−4θ(τ + V)/3))) with V exponential. The panels of V follow its density, and
    also the binomial, whose width is constant on the scale of arcsin √p.
    """
    rate, count = 4 * theta / 3, math.ceil(0.75 * sites)
    steps = np.sin(np.arange(0, math.pi / 3, 2 / math.sqrt(sites))) ** 2
    edges = np.append(-np.log1p(-steps / 0.75) / rate - tau, Panels(-20, 6).edges)
    v, weights = gauss_rule(np.unique(np.clip(edges, 0, 48)))
    p, d, log = -0.75 * np.expm1(-rate * (tau + v)), np.arange(count), _log_factorials(sites)
    chances = np.zeros(count)
    for start in range(0, len(v), 50):
        part, spread = slice(start, start + 50), 5 * math.sqrt(sites) + 20
        near = d[(d > sites * p[start] - spread) & (d < sites * p[part][-1] + spread)][:, None]
        terms = (
            log[sites] - log[near] - log[sites - near] + near * np.log(p[part]) + (sites - near) * np.log1p(-p[part])
        )
        chances[near[:, 0]] += np.exp(np.maximum(terms - v[part], -300)) @ weights[part]
    return np.minimum(np.append(0.0, chances.cumsum()), 1 - 2.0**-53)


@cached
def _piece(tree: SpeciesTree, n_a: int, n_b: int, theta: float, sites: int, loci: int, seed: tuple[int, int]) -> Ints:
    return fewest_differences(tree, n_a, n_b, theta, sites, loci, np.random.default_rng(seed))


def _all_at_least(differences: Ints, loci: Ints, count: int) -> Floats:
    """For each batch (row of `differences`), L and d: the share of its sets of L loci with no count below d."""
    size = differences.shape[1]
    left = size - np.array([np.searchsorted(np.sort(batch), np.arange(count + 1)) for batch in differences])[:, None]
    log, spare = _log_factorials(size), left - loci[:, None]
    shares = log[left] - log[np.maximum(spare, 0)] - log[size] + log[size - loci, None]
    return np.where(spare < 0, 0.0, np.exp(np.clip(shares, -300, 0)))


def sequence_bias(
    pair: SpeciesPair, tau: float, theta: float, sites: int, loci: Sequence[int] | None = None, seed: int = 1
) -> Iterator[SequenceBias]:
    """Yield ever better values of the biases; the last is final.

    With one lineage a species there is one, and it is exact. Otherwise loci are simulated in 20 batches, and the
    minimum is averaged over every set of L loci in a batch. The simulation is bounded at about ten seconds, so
    numbers of loci above the size of a batch are left out of the result.

    Parameters
    ----------
    pair : SpeciesPair
        With the same samples at every locus.
    tau, theta, sites
        The split in coalescent units; 4Nₑμ a site; and the sites a locus, up to 10,000.
    loci : sequence of int, optional
        The numbers of loci to report, by default that of `pair`.

    Examples
    --------
    >>> (found,) = sequence_bias(SpeciesPair(loci=10), tau=1, theta=0.01, sites=500)
    >>> found.glass.round(4), found.zero.round(4)
    (array([-0.2904]), array([0.0113]))
    """
    tau, theta = real("tau", tau, 0, 1e6), real("theta", theta, 1e-8, 1e3)
    sites, seed = whole("sites", sites, 1, MAX_SITES), whole("seed", seed, 0)
    wanted = np.array(sorted({whole("loci", n, 1, MAX_LOCI) for n in ([pair.loci] if loci is None else loci)}))
    n_a, n_b, count = whole("n_a", pair.n_a, 1), whole("n_b", pair.n_b, 1), math.ceil(0.75 * sites)
    times = -0.75 * np.log1p(-np.arange(count) / (0.75 * sites)) / theta
    shift = corrections(tuple(wanted.tolist()), n_a, n_b, pair.size_a, pair.size_b, "exact")

    def summary(at_least: Floats, saturated: float, simulated: int = 0, progress: float = 1.0) -> SequenceBias:
        """From the chances (batches, L, d) that the fewest differences are at least d."""
        batches, rows = at_least.shape[:2]
        chances = at_least[..., :-1] - at_least[..., 1:]
        seen = np.flatnonzero(chances.max(axis=(0, 1)) > 1e-15 * chances.max())
        chances, dated = chances[..., seen], 1 - at_least[..., -1]
        share = np.where(dated.any(axis=0), dated.mean(axis=0), np.nan)
        corrected = times[seen] - shift.correction(times[seen])[:rows]
        columns = []
        for estimates in (times[seen], corrected):
            totals = (chances * (estimates - tau)).sum(axis=-1)
            bias = totals.mean(axis=0) / share
            columns += [bias, (totals - bias * dated).std(axis=0) / share / math.sqrt(max(batches - 1, 1))]
        zero, undated = 1 - at_least[..., 1].mean(axis=0), at_least[..., -1].mean(axis=0)
        glass, glass_error, iglass, iglass_error = columns
        return SequenceBias(
            wanted[:rows], glass, glass_error, iglass, iglass_error, zero, undated, saturated, simulated, progress
        )

    if n_a == n_b == 1:
        fewer = _fewer_than(tau, theta, sites)
        yield summary(np.exp(np.maximum(wanted[None, :, None] * np.log1p(-fewer), -300)), float(1 - fewer[-1]))
        return

    tree = SpeciesTree(("A", "B"), ((), (), (0, 1)), (0.0, 0.0, tau), (pair.size_a, pair.size_b, 1.0))
    step = max(1, _PIECE // ((2 * (n_a + n_b) + n_a * n_b // 10) * (sites + 100)))
    pieces = min(math.ceil(BATCHES * max(pair.loci, 500) / step), _PIECES)
    pool = np.empty(0, dtype=np.int64)
    for piece in range(pieces):
        pool = np.append(pool, _piece(tree, n_a, n_b, theta, sites, step, (seed, piece)))
        size = len(pool) // BATCHES
        if size >= wanted[0]:
            at_least = _all_at_least(pool[: size * BATCHES].reshape(size, -1).T, wanted[wanted <= size], count)
            yield summary(at_least, float(np.mean(pool >= count)), len(pool), (piece + 1) / pieces)
        elif piece + 1 == pieces:
            raise InputError(f"loci must include a number up to {size:,}: no more can be simulated at these sizes")
