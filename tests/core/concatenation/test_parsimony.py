import numpy as np
import pytest
from six_taxa import UNEVEN, fewest_changes, splits

from iglass_core.concatenation.parsimony import (
    fitch_scores,
    informative_splits,
    parsimony_gap,
    split_probabilities,
    tallies,
)
from iglass_core.concatenation.topologies import BRANCHES, SHAPES, index_of, topologies, true_index
from iglass_core.site_patterns import taxa


def test_there_are_105_trees_of_two_shapes():
    trees = {splits(tree.newick()): tree.shape for tree in topologies()}
    assert list(trees.values()) == ["Y"] * 15 + ["Z"] * 90
    for tree, shape in trees.items():
        assert sum(min(map(len, split)) == 2 for split in tree) == {"Y": 3, "Z": 2}[shape]


def test_trees_are_found_by_their_clades():
    for shape, newick in SHAPES.items():
        assert splits(topologies()[index_of(BRANCHES[shape])].newick()) == splits(newick)
    assert splits(topologies()[true_index(UNEVEN)].newick(taxa(UNEVEN))) == splits(UNEVEN.newick())


def test_fitch_finds_the_fewest_changes():
    for tree, scores in zip(topologies(), fitch_scores().T, strict=True):
        assert scores.tolist() == fewest_changes(tree.newick()).tolist()


def test_the_tallies_of_proposition_1():
    assert tallies("Y") == {(2, 1): 12, (3, 1): 6, (3, 2): 4}
    assert tallies("Z") == {(2, 1): 13, (3, 1): 5, (3, 2): 4}


@pytest.mark.parametrize(("shape", "extra"), [("Y", 16 / 15), ("Z", 13 / 12)])
def test_expected_extra_changes(shape, extra):
    costs = [split.cost(shape) - 1 for split in informative_splits()]
    assert split_probabilities(1e-8) @ costs / 1e-8 == pytest.approx(extra, rel=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_marked_changes_make_the_split(shape):
    assert len({split.label for split in informative_splits()}) == 25
    for split in informative_splits():
        changed = set()
        for clade in split.changes(shape):
            changed ^= set(clade)
        assert changed in (set(split.side), set(split.rest))
        assert len(split.changes(shape)) == split.cost(shape)


def test_the_gap_has_its_closed_form():
    theta = np.geomspace(1e-8, 1e4, 40)
    expected = 2 * theta * (1 - theta) / np.prod([theta + k for k in range(1, 6)], axis=0)
    np.testing.assert_allclose(parsimony_gap(theta), expected, rtol=1e-9)
    assert parsimony_gap(0.999) > 0 > parsimony_gap(1.001)


def test_reference_gaps(reference):
    for row in reference["parsimony_gap"]:
        gap = parsimony_gap(row["theta"], row["beta"], row["states"])
        assert isinstance(gap, float)
        assert gap == pytest.approx(row["gap"], rel=1e-10, abs=0)


@pytest.mark.parametrize(("name", "value"), [("theta", -1), ("beta", -0.1), ("beta", np.inf), ("states", 2.5)])
def test_refusals(name, value):
    with pytest.raises(ValueError, match=name):
        parsimony_gap(**{"theta": 0.1, name: value})
