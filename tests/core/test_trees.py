import numpy as np
import pytest

from iglass_core.reading import parse_gene_trees
from iglass_core.trees import GeneTrees, Locus, quote


def test_newick_nests_by_gaps_and_keeps_polytomies():
    trees = GeneTrees.from_arrays("ABCD", [[0, 1, 2, 3]] * 3, [[1, 3, 2], [2, 2, 1], [1, 2, 3]])
    assert list(trees.newicks()) == [
        "((A:1,B:1):2,(C:2,D:2):1);",
        "(A:2,B:2,(C:1,D:1):1);",
        "(((A:1,B:1):1,C:2):1,D:3);",
    ]


def test_simulated_trees_survive_newick():
    rng = np.random.default_rng(1)
    labels = ["it's", "a b", "(x)", "é", "a_1", "[c]", "=1+1", '"q"']
    trees = GeneTrees.from_arrays(labels, [rng.permutation(8) for _ in range(20)], rng.exponential(size=(20, 7)))
    again = parse_gene_trees("\n".join(trees.newicks()))
    assert [again.labels[i] for i in again.tips] == [labels[i] for i in trees.tips]
    for field in ("gaps", "depths", "gap_depths", "offsets"):
        np.testing.assert_allclose(getattr(again, field), getattr(trees, field), atol=1e-10)


def test_newick_keeps_tips_that_are_not_level():
    text = "((A:1,B:4):2,C:0.5);"
    assert list(parse_gene_trees(text).newicks()) == [text]


@pytest.mark.parametrize(
    ("tips", "gaps", "word"),
    [([[0, 2]], [[1]], "tips"), ([0, 1], [1], "tips"), ([[0, 1]], [[1, 2, 3]], "shape"), ([[0, 1]], [[-1]], "gaps")],
)
def test_bad_arrays_are_refused(tips, gaps, word):
    with pytest.raises(ValueError, match=word):
        GeneTrees.from_arrays("AB", tips, gaps)


def test_trees_cannot_be_altered():
    with pytest.raises(ValueError, match="read-only"):
        parse_gene_trees("(A:1,B:1);").gaps[0] = 2


def test_a_tree_knows_how_far_its_tips_are_from_level():
    assert parse_gene_trees("(A:1,B:1);(A:1,B:0.97);").off_level == pytest.approx([0, 0.03])


def test_a_locus_knows_its_population_size():
    assert [Locus(inheritance=kind).size_factor for kind in ("autosomal", "X", "Y")] == [1, 0.75, 0.25]
    with pytest.raises(ValueError, match="rate"):
        Locus(rate=0)
    with pytest.raises(ValueError, match="inheritance"):
        Locus(inheritance="W")


def test_only_plain_labels_go_unquoted():
    assert [quote(label) for label in ("a_1.2", "a b", "a-b", "o'x")] == ["a_1.2", "'a b'", "'a-b'", "'o''x'"]
