from dataclasses import replace

import pytest

from iglass_core import gene_tree_probabilities
from iglass_core.inference import infer
from iglass_core.inference.report.fitted import branch_pairs, fitted_tree
from iglass_core.reading import parse_gene_trees


def caterpillar(times, sizes):
    """A result for ((((A,B),C),D),E) with these dates and ancestral sizes."""
    result = infer(parse_gene_trees("((((A:1,B:1):1,C:2):1,D:3):1,E:4);"), method="glass")
    nodes = (replace(node, time=time, size=size) for node, time, size in zip(result.nodes, times, sizes, strict=True))
    return replace(result, nodes=tuple(nodes))


def test_branches_are_measured_in_their_own_populations_units():
    pairs = branch_pairs(caterpillar([1, 2, 3, 7], [10, 20, 2, 1]))
    assert [(pair.split, pair.x, pair.y, pair.anomalous) for pair in pairs] == [
        (0, 0.05, 0.1, True),
        (1, 2, 0.05, False),
    ]
    assert len(branch_pairs(caterpillar([1, 2, 3, None], [10, 20, 2, None]))) == 1


@pytest.mark.parametrize("size", [1, 3, 5.5, 7, 30])
def test_the_zone_is_where_another_gene_tree_is_likeliest(size):
    result = caterpillar([1, 2, 3, 7], [size, size, 1, 1])
    probabilities = gene_tree_probabilities(fitted_tree(result, set("ABCD"))[0].newick())
    likeliest = max(probabilities, key=probabilities.get)
    assert branch_pairs(result)[0].anomalous == ("(C,D)" in likeliest) == (size > 6.4)


def test_leaving_a_species_out_keeps_the_probability_of_coalescing():
    tree, unit = fitted_tree(caterpillar([1, 2, 5, 7], [1, 6, 2, 9]), {"A", "B", "D"})
    assert (unit, tree.names, tree.heights[3:]) == (2, ("A", "B", "D"), (0.5, 2.5))
    assert (tree.heights[4] - tree.heights[3]) / tree.sizes[3] == pytest.approx(1 / 1 + 3 / 6)


def test_species_that_cannot_make_a_tree_are_refused():
    result = caterpillar([1, 2, 3, None], [1, 1, 1, None])
    assert fitted_tree(result, set("AB"))[0].newick() == "(A:1,B:1);"
    for species, cause in (("AE", "no date"), ("AZ", "'Z' is not among"), ("A", "two species")):
        with pytest.raises(ValueError, match=cause):
            fitted_tree(result, set(species))
