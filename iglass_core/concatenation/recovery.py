"""More data, more wrong: the simulated chance of finding the species tree as genes are added."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._support.checks import Floats, Ints, generator, one_of, real, whole
from ..simulate.alignments import MAX_GENE_SITES, MAX_GENES, Genes, count_alleles, draw_states
from ..species_tree import SpeciesTree
from .likelihood import TIE, fit_in_steps
from .parsimony import fitch_scores
from .partitions import PATTERNS, TAXA, THETA_RANGE, check_states
from .patterns import pattern_probabilities
from .search import Steps
from .topologies import index_of, six_taxa, true_index
from .zones import parsimony_rival

METHODS = ("likelihood", "parsimony", "glass")
MAX_REPLICATES = 1_000

_ROUND = 10  # data sets that grow side by side
_RIVALS = 3
_FEW_GENES = 300  # up to here the quick methods go ahead of the fits, for an early picture
_Z = 1.959963984540054  # the normal quantile of a 95% interval


@dataclass(frozen=True, eq=False)
class Recovery:
    """The tally of a simulation so far. Each array has an entry for each number of genes.

    Attributes
    ----------
    genes
        The numbers of genes: 1, 3, 10, 30 … and the largest.
    replicates
        The data sets judged so far by every method.
    ahead
        Those that still wait for their likelihood fits, which are the slow part.
    wins
        For each of `METHODS`, the data sets in which it found the true tree; a tie of k trees counts 1/k. With infinite
        alleles "likelihood" is left out. "verdict" counts those in which parsimony orders the true tree and its best
        rival as endless data would: the event that `genes_demanded` guarantees.
    progress
        The share of the work that is done.
    """

    genes: Ints
    replicates: Ints
    ahead: Ints
    wins: dict[str, Floats]
    progress: float

    def judged(self, method: str) -> Ints:
        """The data sets that this method has judged."""
        return self.replicates + self.ahead * (one_of("method", method, self.wins) != "likelihood")

    def chance(self, method: str) -> Floats:
        """The share of the data sets that were won; NaN where there is none yet."""
        judged = self.judged(method)
        return self.wins[method] / np.where(judged, judged, np.nan)

    def interval(self, method: str) -> tuple[Floats, Floats]:
        """Wilson's 95% interval for `chance`. Shared wins vary less than whole ones, so it errs on the wide side."""
        chance, pull = self.chance(method), _Z**2 / np.maximum(self.judged(method), 1)
        centre, half = chance + pull / 2, np.sqrt(pull * chance * (1 - chance) + pull**2 / 4)
        return ((centre - half) / (1 + pull)).clip(0, chance), ((centre + half) / (1 + pull)).clip(chance, 1)

    def genes_needed(self, method: str = "verdict", confidence: float = 0.95) -> int | None:
        """The least of `genes` from which `chance` stays at `confidence` or above; None if it does not get there."""
        reached = self.chance(method) >= real("confidence", confidence, 0, 1, exclusive=True)
        lasting = np.logical_and.accumulate(reached[::-1])[::-1]
        return int(self.genes[lasting][0]) if lasting.any() else None


def gene_counts(genes: int) -> Ints:
    """The numbers of genes at which a simulation is judged.

    >>> gene_counts(500).tolist()
    [1, 3, 10, 30, 100, 300, 500]
    """
    genes = whole("genes", genes, 1, MAX_GENES)
    steps = [digit * 10**power for power in range(len(str(genes))) for digit in (1, 3)]
    return np.array([*(step for step in steps if step < genes), genes])


def simulate_recovery(
    species_tree: str | SpeciesTree,
    theta: float,
    genes: int,
    sites: int,
    states: int | None = 4,
    *,
    replicates: int = 40,
    seed: int | np.random.Generator | None = 1,
) -> Iterator[Recovery]:
    """Judge concatenated likelihood, concatenated parsimony, and GLASS on the true gene trees, on the same genes.

    Each data set grows gene by gene and is judged at each of `gene_counts`, by its unrooted tree. The tally is yielded
    after every small piece of work, so a caller can draw it or stop; the last one is complete.

    Parameters
    ----------
    species_tree
        A rooted tree of six species, with lengths in coalescent units.
    theta
        4Nₑμ a site.
    genes, sites
        The most genes, up to 100,000, and the sites a gene, up to 10,000.
    states
        From 2 to 20, or None for infinite alleles.
    replicates
        Data sets, up to 1,000.

    Examples
    --------
    >>> tree = "(((A:1,B:1):2,C:3):2,((D:1,E:1):2,F:3):2);"
    >>> *_, result = simulate_recovery(tree, 0.01, genes=30, sites=200, replicates=5)
    >>> [float(result.chance(method)[-1]) for method in METHODS]
    [1.0, 1.0, 1.0]
    """
    experiment = _Experiment(
        six_taxa(species_tree),
        real("theta", theta, *THETA_RANGE),
        whole("sites", sites, 1, MAX_GENE_SITES),
        None if states is None else check_states(states),
        generator(seed),
    )
    return experiment.run(gene_counts(genes), whole("replicates", replicates, 1, MAX_REPLICATES))


class _Experiment:
    def __init__(
        self, tree: SpeciesTree, theta: float, sites: int, states: int | None, rng: np.random.Generator
    ) -> None:
        self.tree, self.theta, self.sites, self.states, self.rng = tree, theta, sites, states, rng
        self.true = true_index(tree)
        chances = pattern_probabilities(tree, theta, states)
        self.rival, self.margin = parsimony_rival(chances, self.true)
        # The cost of a gene grows with the number of different patterns among its sites.
        self.piece = int(16_000 / (1 + math.sqrt(sites * (1 - chances[0])) / 2))

    def run(self, genes: Ints, replicates: int) -> Iterator[Recovery]:
        wins = {name: np.zeros(len(genes)) for name in (*METHODS, "verdict") if self.states or name != "likelihood"}
        judged, ahead, work = np.zeros_like(genes), np.zeros_like(genes), 0.0
        fitting = self.piece / 4  # judging a data set takes about as long as simulating this many genes
        total = replicates * (genes[-1] + len(genes) * fitting)

        def steps() -> Steps[None]:
            nonlocal work
            for first in range(0, replicates, _ROUND):
                sets = min(_ROUND, replicates - first)
                counts, earliest = np.zeros((sets, len(PATTERNS)), dtype=np.int64), np.full((sets, 2**TAXA), np.inf)
                waiting: list[tuple[int, Ints]] = []
                for level, more in enumerate(np.diff(genes, prepend=0).tolist()):
                    for added in self._grow(counts, earliest, more):
                        work += added
                        yield
                    for name, share in self._judge(counts, earliest).items():
                        wins[name][level] += share.sum()
                    ahead[level] += sets
                    waiting.append((level, counts.copy()))
                    while waiting and genes[level] >= min(_FEW_GENES, genes[-1]):
                        earlier, data = waiting.pop(0)
                        if self.states is not None:
                            won = yield from self._fit(data, self.states)
                            wins["likelihood"][earlier] += won.sum()
                        judged[earlier] += sets
                        ahead[earlier] -= sets
                        work += sets * fitting
                        yield

        for _ in steps():
            progress = 1.0 if judged[-1] == replicates else float(work / total)
            so_far = {name: won.copy() for name, won in wins.items()}
            yield Recovery(genes.copy(), judged.copy(), ahead.copy(), so_far, progress)

    def _grow(self, counts: Ints, earliest: Floats, more: int) -> Iterator[int]:
        """Add genes to each data set's pattern counts and clades' earliest times; yield each piece's size."""
        sets = len(counts)
        alleles, step = np.zeros_like(counts), self.piece // sets
        for done in range(0, more, step):
            size = sets * min(step, more - done)
            genes = Genes.simulate(self.tree, size, self.rng)
            alleles += count_alleles(genes, self.theta, self.states, self.sites, sets, self.rng)
            places = np.arange(size) % sets * earliest.shape[1] + genes.clades[TAXA:]
            np.minimum.at(earliest.reshape(-1), places.ravel(), genes.heights[TAXA:].ravel())
            yield size
        counts += draw_states(alleles, self.states, self.rng)

    def _judge(self, counts: Ints, earliest: Floats) -> dict[str, Floats]:
        """Each quick method's share of a win in each data set."""
        scores = counts @ fitch_scores()
        lead = np.sign(scores[:, self.rival] - scores[:, self.true])
        return {
            "parsimony": _share(-scores, self.true, 0),
            "glass": np.array([glass_index(times) == self.true for times in earliest], dtype=float),
            "verdict": (lead == np.sign(self.margin)).astype(float),
        }

    def _fit(self, counts: Ints, states: int) -> Steps[Floats]:
        """Likelihood's share of a win in each data set."""
        # Where one of the most parsimonious rivals is likelier, the data set is lost whatever the other trees do.
        scores = counts @ fitch_scores()
        scores[:, self.true] = -1
        few = np.argsort(scores, axis=1, kind="stable")[:, : 1 + _RIVALS]
        fits = yield from fit_in_steps(counts, states, trees=few, top=1)
        won = _share(fits.log_likelihood, 0, TIE)
        fits = yield from fit_in_steps(counts[won > 0], states, top=1)
        won[won > 0] = _share(fits.log_likelihood, self.true, TIE)
        return won


def _share(merits: Floats | Ints, tree: int, tolerance: float) -> Floats:
    """For each row, 1/k if `tree` is one of k that tie for the most merit, and otherwise 0."""
    best = merits >= merits.max(axis=1, keepdims=True) - tolerance
    return best[:, tree] / best.sum(axis=1)


def glass_index(earliest: Floats) -> int:
    """The place in `topologies` of the GLASS tree, from the earliest time of each clade (a bit mask) in any gene.

    Joining the clades in that order is single linkage on each pair's earliest coalescence.
    """
    groups = [1 << taxon for taxon in range(TAXA)]
    formed = []
    for clade in np.argsort(earliest, kind="stable")[: np.isfinite(earliest).sum()].tolist():
        joined = sum(group for group in groups if group & clade)
        groups = [joined, *(group for group in groups if not group & clade)]
        formed.append(joined)
    return index_of([taxon for taxon in range(TAXA) if clade >> taxon & 1] for clade in set(formed))
