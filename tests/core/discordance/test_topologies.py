import json
import re
from collections import Counter

import msprime_trees
import numpy as np
import pytest
from scipy import stats

from iglass_core import SpeciesTree, simulate_gene_trees
from iglass_core.discordance.topologies import gene_tree_probabilities, topologies

SIX = "(((F:1,B:1):0.3,(E:0.6,A:0.6)[&size=2]:0.7):0.4,(D:0.9,C:0.9):0.8);"


def test_the_reference_values(shared):
    for case in json.loads((shared / "reference" / "departures.json").read_text())["gene_tree_probabilities"]:
        found = gene_tree_probabilities(case["species_tree"])
        assert len(found) == case["count"]
        assert {tree: found[tree] for tree in case["likeliest"]} == pytest.approx(case["likeliest"], abs=1e-12)


@pytest.mark.parametrize("branch", [0, 1e-9, 0.4, 30])
def test_three_species_have_the_closed_form(branch):
    found = gene_tree_probabilities(f"(A:{1 + branch!r},(C:1,B:1):{branch!r});")
    other = np.exp(-branch) / 3
    assert next(iter(found)) == "(A,(B,C));"
    assert found == pytest.approx({"(A,(B,C));": 1 - 2 * other, "((A,B),C);": other, "((A,C),B);": other}, rel=1e-9)


def test_six_species_follow_msprime():
    tree, found, loci = SpeciesTree.from_newick(SIX), gene_tree_probabilities(SIX), 4000
    assert len(found) == 945
    assert sum(found.values()) == pytest.approx(1, abs=1e-13)
    assert (np.diff(list(found.values())) < 1e-12).all()

    def written(gene, node):
        below = sorted((written(gene, child) for child in gene.children(node)), key=lambda text: text.lstrip("("))
        return f"({','.join(below)})" if below else tree.names[node]

    genes = (run.first() for run in msprime_trees.replicates(tree, [1] * 6, loci, seed=2))
    seen = Counter(written(gene, gene.root) + ";" for gene in genes)
    common = [newick for newick, p in found.items() if p * loci > 10]
    observed, expected = [seen[newick] for newick in common], [found[newick] * loci for newick in common]
    assert stats.chisquare([*observed, loci - sum(observed)], [*expected, loci - sum(expected)]).pvalue > 0.01


def test_a_batch_of_lengths_is_each_tree_alone():
    batch = topologies(SpeciesTree.from_newick("(((A:1,B:1):1,C:2):1,D:3);"), [[[0.1, 0.7]], [[2, 0]]])
    alone = gene_tree_probabilities("(((A:1,B:1):0.1,C:1.1):0.7,D:1.8);")
    assert batch.probabilities.shape == (2, 1, 15)
    assert dict(zip(batch.newicks, batch.probabilities[0, 0], strict=True)) == pytest.approx(alone)
    assert batch.newick(batch.matching) == "(((A,B),C),D);"


def test_names_are_quoted_as_newick_needs():
    assert gene_tree_probabilities("('b {0}':1,'a,1':1);") == pytest.approx({"('a,1','b {0}');": 1})


def test_seven_species_are_refused():
    with pytest.raises(ValueError, match="from 2 to 6 species, not 7"):
        gene_tree_probabilities(f"({SIX[:-1]}:1,G:2.7);")


def test_simulated_gene_trees_are_tallied_by_topology():
    tree = SpeciesTree.from_newick(SIX)
    genes, found = simulate_gene_trees(tree, 1, 40), topologies(tree)
    expected = Counter(
        next(iter(gene_tree_probabilities(re.sub(r":([\d.e-]+)", r":\1e9", newick))))
        for newick in genes.gene_trees().newicks()
    )
    counts = found.tally(genes.labels, genes.children)
    assert {newick: count for newick, count in zip(found.newicks, counts, strict=True) if count} == expected
