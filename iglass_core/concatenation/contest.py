"""Y against Z in a finite data set: the probability that the wrong tree Y needs fewer changes than the true tree Z.

Let D be the changes on Z less those on Y, summed over L genes of s sites. Given its gene tree, a gene's sites are
independent, and each adds d with a probability p_d that is computed exactly. So D has the characteristic function

    φ(ω) = E[(Σ_d p_d · exp(iωd))^s]^L

Only the mean over gene trees is simulated. Each p_d is rescaled so that its mean over the sample is its exact value.
The mean of D is then exact at any L, and so is the whole distribution when genes have one site.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support.cache import cached
from .._support.checks import Floats, Ints, real, reals, whole
from .._support.quadrature import gauss_rule, power_above
from ..simulate.alignments import MAX_GENE_SITES, MAX_GENES, Genes
from ..site_patterns import TAXA, THETA_RANGE, check_states, pattern_index
from .fitting.site_likelihood import EDGES, batches, cut_weights
from .parsimony import shape_scores
from .patterns import MAX_BETA, caterpillar, characters, colouring, pattern_probabilities
from .topologies import away, topologies

GENE_TREES = 8_000
"""The gene trees that are averaged over by default. The probabilities then have a standard error below 0.01."""

_SETTLED = 5.5  # standard deviations from 0, beyond which the sign of D is taken as certain
_CUT_SETS = np.arange(2**EDGES)


@dataclass(frozen=True, eq=False)
class Contest:
    """The probabilities of the three outcomes, for each number of `genes`.

    Attributes
    ----------
    y_wins, tie, z_wins
        That Y needs fewer changes than Z, as many, or more.
    gap
        The exact mean of D per site, which is `parsimony_gap`.
    gene_trees
        How many were simulated; 0 where the result is exact.
    """

    genes: Ints
    y_wins: Floats
    tie: Floats
    z_wins: Floats
    gap: float
    gene_trees: int


def parsimony_contest(
    theta: float,
    beta: float,
    genes: ArrayLike,
    sites: int,
    states: int | None = None,
    *,
    gene_trees: int = GENE_TREES,
    seed: int = 1,
) -> Contest:
    """The probability that parsimony prefers Y = ((A,B),(C,D),(E,F)) to the species tree Z = (((((A,B),C),D),E),F).

    Parameters
    ----------
    theta
        4Nₑμ per site.
    beta
        Z's nodes lie at β, 2β … 5β coalescent units.
    genes, sites
        One or more numbers of genes, up to 100,000, and the sites per gene, up to 10,000.
    states
        From 2 to 20, or None for infinite alleles.
    gene_trees, seed
        The size and the seed of the sample of gene trees.

    Examples
    --------
    >>> parsimony_contest(0.1, beta=0, genes=[1, 1000, 100_000], sites=1).y_wins.round(3).tolist()
    [0.005, 0.596, 1.0]
    """
    theta, beta = real("theta", theta, *THETA_RANGE), real("beta", beta, 0, MAX_BETA)
    counts = np.array([whole("genes", count, 1, MAX_GENES) for count in reals("genes", genes).ravel().tolist()])
    sites, states = whole("sites", sites, 1, MAX_GENE_SITES), None if states is None else check_states(states)
    sample = whole("gene_trees", gene_trees, 100, MAX_GENES) * (sites > 1)
    gene = _gene(theta, beta, sites, states, sample, whole("seed", seed, 0))
    return Contest(counts, *gene.outcomes(counts), gene.mean / sites, sample)


@dataclass(frozen=True, eq=False)
class _Gene:
    """One gene's share of D: its characteristic function at the points `omega` of a rule on (0, π), and its moments."""

    omega: Floats
    weights: Floats
    characteristic: np.ndarray
    mean: float
    deviation: float

    def outcomes(self, genes: Ints) -> tuple[Floats, Floats, Floats]:
        """P(D > 0), P(D = 0) and P(D < 0).

        P(D = 0) = (1/π) ∫ Re φ dω, and P(D > 0) − P(D < 0) = (1/π) ∫ Im φ · cot(ω/2) dω.
        """
        phi = np.array([_power(self.characteristic, count) for count in genes.tolist()])
        settled = abs(self.mean) * np.sqrt(genes) > _SETTLED * self.deviation  # φ oscillates too fast for the rule
        tie = np.where(settled, 0.0, phi.real @ self.weights / math.pi).clip(0, 1)
        lead = np.where(settled, np.sign(self.mean), phi.imag @ (self.weights / np.tan(self.omega / 2)) / math.pi)
        lead = lead.clip(tie - 1, 1 - tie)
        return (1 - tie + lead) / 2, tie, (1 - tie - lead) / 2


def _power(base: np.ndarray, exponent: int) -> np.ndarray:
    """By repeated squaring, which for complex numbers is several times faster than NumPy's power."""
    result = base.copy()
    for bit in f"{exponent:b}"[1:]:
        result *= result
        if bit == "1":
            result *= base
    return result


@cached
def _gene(theta: float, beta: float, sites: int, states: int | None, sample: int, seed: int) -> _Gene:
    steps, classes = _differences()
    exact = pattern_probabilities(caterpillar(beta), theta, states) @ classes
    given = exact[None]
    if sample:
        given = _given_trees(_sample(beta, sample, seed), theta, states)
        given *= exact / np.maximum(given.mean(axis=0), 1e-300)
        given[:, steps == 0] += 1 - given.sum(axis=1, keepdims=True)
    means = given @ steps
    mean = sites * float(exact @ steps)
    deviation = math.sqrt(max(sites * float(np.mean(given @ steps**2 - means**2)) + sites**2 * means.var(), 0.0))
    # The panels halve towards 0, until they resolve the widest distribution of D that is not settled.
    halvings = power_above(1 + _SETTLED * deviation * math.sqrt(MAX_GENES))
    omega, weights = gauss_rule(np.append(0, math.pi * 2.0 ** np.arange(-max(halvings, 2), 1)))
    waves, characteristic = np.exp(1j * np.outer(steps, omega)), np.zeros(len(omega), dtype=complex)
    for part in batches(len(given), 128):
        characteristic += _power(given[part] @ waves, sites).sum(axis=0) / len(given)
    return _Gene(omega, weights, characteristic, mean, deviation)


@cached
def _differences() -> tuple[Ints, Floats]:
    """The values that d takes, and a 0 or 1 for each pattern (row) and value (column)."""
    difference = shape_scores("Z") - shape_scores("Y")
    steps = np.unique(difference)
    return steps, (difference[:, None] == steps).astype(float)


@cached
def _sample(beta: float, size: int, seed: int) -> tuple[Ints, Floats]:
    """Gene trees without their roots: each one's place in `topologies`, and its nine lengths in coalescent units."""
    genes = Genes.simulate(caterpillar(beta), size, np.random.default_rng(seed))
    sides = np.minimum(genes.clades[:-1], 2**TAXA - 1 - genes.clades[:-1])  # the two branches at the root are one
    lengths, present = np.zeros((2, size, 2 ** (TAXA - 1)))
    np.add.at(lengths, (np.arange(size), sides), genes.durations)
    present[np.arange(size), sides] = 1
    own = _branch_masks()
    tree = (present @ np.eye(present.shape[1])[own].sum(axis=1).T).argmax(axis=1)
    return tree, np.take_along_axis(lengths, own[tree], axis=1)


@cached
def _branch_masks() -> Ints:
    """For each tree's nine branches, the taxa on the side without the last taxon, as a bit mask."""
    return np.array([[sum(1 << taxon for taxon in away(side)) for side in tree.branches()] for tree in topologies()])


def _given_trees(sample: tuple[Ints, Floats], theta: float, states: int | None) -> Floats:
    """The probability of each value of d (column) at a site of each gene tree (row)."""
    (trees, durations), table = sample, _given_cuts(states)
    lengths = durations * theta / 2 * (1 if states is None else states / (states - 1))
    given = np.empty((len(trees), table.shape[-1]))
    for tree in np.unique(trees).tolist():
        rows = np.flatnonzero(trees == tree)
        given[rows] = cut_weights(lengths[rows]).T @ table[tree]
    return given


@cached
def _given_cuts(states: int | None) -> Floats:
    """For each tree and each set of its branches that mutated, the probability of each value of d."""
    classes = _differences()[1]
    if states is not None:
        classes = colouring(states) * characters(states) @ classes
    above = ((_branch_masks()[:, :, None] >> np.arange(TAXA) & 1) << np.arange(EDGES)[:, None]).sum(axis=1)
    return classes[pattern_index((above[:, None] & _CUT_SETS[:, None]).astype(np.int16))]
