"""The geometry is checked on the strokes themselves."""

import functools
import itertools

import numpy as np
import pytest

from iglass.views.shapes.tubes import MIXED, Tubes
from iglass_core.concatenation.patterns import caterpillar
from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.species_tree import SpeciesTree

read = SpeciesTree.from_newick
CASES = {
    "pair": (read("(A:0.4,B:0.4);"), [4, 3]),
    "caterpillar": (caterpillar(0.2), 1),
    "uneven": (read("((A:1,(B:0.2,C:0.2):0.8)[&size=3]:0.1,(D:0.5[&size=0.1],E:0.5):0.6);"), [2, 1, 2, 3, 1]),
    "unordered": (SpeciesTree(tuple("ABC"), ((), (), (), (2, 0), (1, 3)), (0, 0, 0, 0.3, 0.5), (1,) * 5), 2),
}
FLAT = {"no time": (read("(A:0,B:0);"), 5), "polytomy": (read("((A:1,B:1):0,C:1);"), 3), "many": (CASES["pair"][0], 60)}


def drawings(tree, lineages, loci=40):
    genes = simulate_gene_trees(tree, lineages, loci, seed=3)
    tubes = Tubes.of(tree, top=tree.heights[-1] + 1)
    return tubes, genes, [tubes.strands(genes, locus) for locus in range(loci)]


def inside(tubes, node, x, y):
    (left, start), (right, _), (top_right, end), (top_left, _) = tubes.corners(node)
    if not start <= y <= (end if tubes.tree.parent[node] >= 0 else np.inf):
        return False
    if start == end:
        return min(left, top_left) < x < max(right, top_right)
    return np.interp(y, [start, end], [left, top_left]) < x < np.interp(y, [start, end], [right, top_right])


def crossings_drawn(strokes):
    """Pairs of strokes that meet away from their ends."""
    start, step = strokes[:, :2], strokes[:, 2:] - strokes[:, :2]
    apart = start[None] - start[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        along = (apart[..., 0] * step[:, 1] - apart[..., 1] * step[:, 0]) / (
            np.outer(step[:, 0], step[:, 1]) - np.outer(step[:, 1], step[:, 0])
        )
    within = (along > 1e-9) & (along < 1 - 1e-9)
    return (within & within.T).sum() // 2


def fewest_crossings(tubes, genes, locus):
    """By trying every order within each species, and every place for each merged lineage."""
    n, merges = len(genes.species), genes.children[locus].tolist()

    @functools.cache
    def cost(order):
        if len(order) == 1:
            return 0
        i, j = sorted(map(order.index, merges[n - len(order)]))
        rest = tuple(line for line in order if line not in (order[i], order[j]))
        return j - i - 1 + min(cost((*rest[:gap], 2 * n - len(order), *rest[gap:])) for gap in range(i, j))

    groups = [np.flatnonzero(genes.species == species).tolist() for species in np.argsort(tubes.tips)]
    return min(cost(sum(orders, ())) for orders in itertools.product(*map(itertools.permutations, groups)))


@pytest.mark.parametrize("case", {**CASES, **FLAT}.values(), ids={**CASES, **FLAT})
def test_lineages_never_leave_their_tube(case):
    """A tube is convex, so a stroke is inside if its two ends are. It must be a tube above the stroke's species."""
    tubes, _, drawn = drawings(*case, loci=8)
    tree = tubes.tree
    for strands in drawn:
        for (x0, y0, x1, y1), species in zip(strands.strokes, strands.species, strict=True):
            clades = enumerate(tree.clades)
            own = [i for i, clade in clades if (len(clade) > 1 if species == MIXED else tree.names[species] in clade)]
            assert any(inside(tubes, node, x0, y0) and inside(tubes, node, x1, y1) for node in own)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_tubes_do_not_overlap(case):
    tubes = Tubes.of(case[0], top=3)
    points = np.random.default_rng(1).random((600, 2)) * [len(tubes.tips), case[0].heights[-1]]
    assert {sum(inside(tubes, node, *point) for node in range(len(tubes.ends))) for point in points} == {0, 1}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_outline_encloses_just_the_tubes(case):
    def area(corners):
        x, y = corners.T
        return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2

    tubes = Tubes.of(case[0], top=3)
    assert area(tubes.outline()) == pytest.approx(sum(area(tubes.corners(node)) for node in range(len(tubes.ends))))


@pytest.mark.parametrize("case", {**CASES, **FLAT}.values(), ids={**CASES, **FLAT})
def test_the_strokes_lead_from_each_node_to_its_parent(case):
    _, genes, drawn = drawings(*case, loci=5)
    n = len(genes.species)
    for strands, children, heights in zip(drawn, genes.children, genes.heights, strict=True):
        assert strands.nodes[:, 1].tolist() == [0] * n + heights.tolist()
        onward = {(x0, y0): (x1, y1) for x0, y0, x1, y1 in strands.strokes.tolist() if (x0, y0) != (x1, y1)}
        nodes = list(map(tuple, strands.nodes.tolist()))
        for parent, pair in enumerate(children, n):
            for child in pair:
                at = onward[nodes[child]]
                while at not in nodes:
                    at = onward[at]
                assert at == nodes[parent]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_lineages_cross_only_where_the_gene_tree_forces_it(case):
    tubes, genes, drawn = drawings(*case, loci=80)
    seen = np.array([crossings_drawn(strands.strokes) for strands in drawn])
    fewest = np.array([fewest_crossings(tubes, genes, locus) for locus in range(len(drawn))])
    assert seen.tolist() == [strands.crossings for strands in drawn]
    assert 0 < (fewest == 0).sum() < len(drawn)
    assert ((seen == 0) == (fewest == 0)).all()
    assert (seen == fewest).mean() > 0.9  # the search for the best order is local


def test_nothing_crosses_within_one_species():
    _, _, drawn = drawings(*FLAT["many"], loci=5)
    for strands in drawn:
        assert crossings_drawn(strands.strokes[strands.strokes[:, 3] <= 0.4]) == 0
