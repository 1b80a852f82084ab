"""Simulated GLASS times and Figure 5, beside msprime."""

import functools
import statistics
from collections.abc import Iterator

import msprime

from iglass.views.api import draw
from iglass.views.pages.bias.regimes import FIGURE_5_LOCI, FIGURE_5_SAMPLES
from iglass.views.shapes.maps import PAPER_TIMES
from iglass_core import SpeciesPair

from ..common import Row, seconds

PAPER_REPLICATES = 50_000


def msprime_locus(n_a: int, n_b: int, tau: float, loci: int = 2000) -> float:
    """Seconds for msprime to simulate one locus, without finding its first A–B coalescence."""
    demography = msprime.Demography()
    for name in ("A", "B", "AB"):
        demography.add_population(name=name, initial_size=1)
    demography.add_population_split(time=max(tau, 1e-9), derived=["A", "B"], ancestral="AB")

    def simulate() -> None:
        samples = {"A": n_a, "B": n_b}
        for _ in msprime.sim_ancestry(samples, demography=demography, ploidy=1, num_replicates=loci, random_seed=1):
            pass

    return seconds(simulate, 1) / loci


def measure() -> Iterator[Row]:
    for n_a, n_b, loci, tau, replicates in [(2, 3, 5, 0.7, 2000), (20, 15, 50, 0.1, 5000), (100, 100, 100_000, 2.0, 5)]:
        ours = seconds(functools.partial(SpeciesPair(n_a, n_b, loci).simulate, tau, replicates))
        work = f"simulated GLASS times: {n_a} + {n_b} lineages, {loci:,} loci, {replicates:,} studies"
        yield Row(work, ours, "msprime, scaled from 2,000 loci", msprime_locus(n_a, n_b, tau) * loci * replicates, 200)

    sample = [msprime_locus(*pair, PAPER_TIMES[index % 6], 500) for index, pair in enumerate(FIGURE_5_SAMPLES)]
    loci = len(PAPER_TIMES) * len(FIGURE_5_SAMPLES) * sum(FIGURE_5_LOCI) * PAPER_REPLICATES
    ours = seconds(lambda: draw(view="bias", show="regimes", measure="figure5"))
    yield Row("all of Figure 5, exact", ours, "msprime, scaled from 21 cells", statistics.mean(sample) * loci, 10_000)
