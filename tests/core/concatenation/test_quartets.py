import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array
from six_taxa import UNEVEN, fewest_changes, splits

from iglass_core.concatenation.parsimony import fitch_scores
from iglass_core.concatenation.quartets import estimated_gene_trees, quartet_scores, shared_quartets
from iglass_core.concatenation.topologies import topologies
from iglass_core.simulate.alignments import simulate_alignment
from iglass_core.site_patterns import pattern_index


def quartets(newick):
    return {
        frozenset(map(frozenset, pairs))
        for split in splits(newick)
        for pairs in itertools.product(*(itertools.combinations(side, 2) for side in split))
    }


def test_shared_quartets_against_sets_of_names():
    shown = [quartets(tree.newick()) for tree in topologies()]
    assert shared_quartets().tolist() == [[len(one & other) for other in shown] for one in shown]


def test_each_gene_votes_for_its_most_parsimonious_trees():
    columns = simulate_alignment(UNEVEN, 0.2, genes=40, sites=15).sequences.T
    counts = np.array([np.bincount(gene, minlength=203) for gene in pattern_index(columns).reshape(40, 15)])
    expected = np.zeros((2, 105))
    for gene, scores in enumerate(counts @ fitch_scores()):
        best = np.flatnonzero(scores == scores.min())
        expected[gene % 2, best] += 1 / len(best)
    np.testing.assert_allclose(estimated_gene_trees(coo_array(counts), 2), expected)


def test_the_longest_gene_does_not_overflow():
    pattern = pattern_index(list("ACACAC"))
    (votes,) = estimated_gene_trees(coo_array(10_000 * np.eye(203, dtype=np.int64)[[pattern]]), 1)
    assert [fewest_changes(topologies()[tree].newick())[pattern] for tree in np.flatnonzero(votes)] == [1] * 9


def test_a_gene_without_information_favours_no_tree():
    scores = quartet_scores(estimated_gene_trees(coo_array(50 * np.eye(203, dtype=np.int64)[:1]), 1))
    assert scores == pytest.approx(np.full((1, 105), 15 / 3))
