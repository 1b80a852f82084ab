from collections import Counter

import numpy as np
import pytest
from msprime_trees import replicates
from six_taxa import agreement

from iglass_core.concatenation.anomaly import anomaly_boundary, anomaly_threshold, four_taxon_trees
from iglass_core.species_tree import SpeciesTree


def test_against_msprime():
    def text(gene, node):
        parts = sorted((text(gene, child) for child in gene.children(node)), key=lambda part: part.lstrip("("))
        return f"({','.join(parts)})" if parts else "ABCD"[node]

    tree = SpeciesTree.from_newick("(((A:1,B:1):0.6,C:1.6):0.1,D:1.7);")
    genes = (sequence.first() for sequence in replicates(tree, [1] * 4, 4000, seed=1))
    seen = Counter(text(gene, gene.root) + ";" for gene in genes)
    trees = four_taxon_trees(x=0.1, y=0.6)
    assert set(seen) == set(trees.newicks)
    counts = np.array([seen[newick] for newick in trees.newicks])
    assert (
        agreement(counts, trees.probabilities) > 1e-3 > agreement(counts, four_taxon_trees(x=0.6, y=0.1).probabilities)
    )


def test_limits():
    np.testing.assert_allclose(four_taxon_trees(0, 0).probabilities * 18, [1, 2, 2, 2] + [1] * 11)
    np.testing.assert_allclose(four_taxon_trees(1e3, 1e3).probabilities, np.eye(15)[0], atol=1e-20)
    probabilities = four_taxon_trees(np.linspace(0, 3, 7)[:, None], np.linspace(0, 2, 5)).probabilities
    np.testing.assert_allclose(probabilities.sum(axis=2), np.ones((7, 5)))


def test_the_likeliest_gene_tree_changes_at_the_boundary():
    x = np.array([1e-6, 0.05, 0.1, 0.2, 0.265])
    y = anomaly_boundary(x)
    assert four_taxon_trees(x, y * 0.999).anomalous.all()
    assert not four_taxon_trees(x, y * 1.001).anomalous.any()
    assert anomaly_boundary([0.2656, 1e6]).tolist() == [0, 0]


def test_at_the_threshold_two_trees_are_equally_likely():
    probabilities = four_taxon_trees(anomaly_threshold(), anomaly_threshold()).probabilities
    assert probabilities[0] == pytest.approx(probabilities[1:].max(), rel=1e-12)
