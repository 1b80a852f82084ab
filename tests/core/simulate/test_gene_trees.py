from itertools import combinations

import msprime_trees
import numpy as np
import pytest
from scipy import stats

from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.species_tree import SpeciesTree

UNEVEN = SpeciesTree.from_newick(
    "((A:0.3[&size=3],B:0.3):0.4[&size=0.3],(C:0.5[&size=0.2],D:0.5):0.2[&size=4])[&size=2];"
)


def pair_times(tips, gaps):
    """Every pair's time, shaped (loci, n, n), in the order of the tips' numbers."""
    loci, n = tips.shape
    times = np.zeros((loci, n, n))
    for j, k in combinations(range(n), 2):
        times[range(loci), tips[:, j], tips[:, k]] = gaps[:, j:k].max(axis=1)
    return times + times.mT


def summaries(trees, species):
    """Each sorted merge time, and the least and mean time of each pair of species."""
    n = len(species)
    tips, gaps = trees.tips.reshape(-1, n), trees.gaps.reshape(-1, n)
    times = pair_times(np.argsort(np.argsort(tips, axis=1, kind="stable")), gaps)
    yield from np.sort(gaps)[:, :-1].T
    for a, b in combinations(set(species), 2):
        between = times[:, species == a][:, :, species == b]
        yield from (between.min(axis=(1, 2)), between.mean(axis=(1, 2)))


@pytest.mark.parametrize("lineages", [[1, 1, 1, 1], [4, 1, 3, 2]])
def test_trees_are_distributed_as_msprimes(lineages):
    genes = simulate_gene_trees(UNEVEN, lineages, 20_000, seed=1)
    ours = summaries(genes.gene_trees(), genes.species)
    theirs = summaries(msprime_trees.gene_trees(UNEVEN, lineages, 4_000, seed=1), genes.species)
    p_values = [stats.ks_2samp(a, b).pvalue for a, b in zip(ours, theirs, strict=True)]
    assert min(p_values) * len(p_values) > 0.01


def test_discordance_follows_the_closed_form():
    genes = simulate_gene_trees(SpeciesTree.from_newick("((A:1,B:1)[&size=2]:1,C:2);"), 1, 100_000, seed=2)
    discordant = (genes.children[:, 0].max(axis=1) == 2).mean()
    assert discordant == pytest.approx(2 / 3 * np.exp(-1 / 2), abs=0.005)


def test_leaf_order_holds_the_same_trees_as_the_merges():
    genes = simulate_gene_trees(UNEVEN, {"D": 1, "C": 2, "B": 3, "A": 4}, 30, seed=3)
    assert genes.labels[3:5] == ("4^A", "1^B")
    assert (np.diff(genes.heights) >= 0).all()
    for times, children, heights in zip(pair_times(*genes.leaf_order()), genes.children, genes.heights, strict=True):
        below = [[tip] for tip in range(10)]
        for (left, right), height in zip(children, heights, strict=True):
            assert (times[np.ix_(below[left], below[right])] == height).all()
            below.append(below[left] + below[right])
        assert sorted(below[-1]) == list(range(10))


def test_a_seed_repeats_the_trees():
    first, again, other = (simulate_gene_trees(UNEVEN, 100, 3, seed).heights for seed in (5, 5, 6))
    assert (first == again).all()
    assert (first != other).all()


@pytest.mark.parametrize(
    ("lineages", "loci", "word"),
    [(0, 1, "lineages"), (101, 1, "lineages"), ([1, 2], 1, "4 species"), ({"A": 1}, 1, "'B'"), (1, 10**9, "loci")],
)
def test_bad_arguments_are_named(lineages, loci, word):
    with pytest.raises(ValueError, match=word):
        simulate_gene_trees(UNEVEN, lineages, loci)
