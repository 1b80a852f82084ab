"""Where the branches of a species tree go when drawn as tubes, and where a gene tree's lineages run inside them.

This is geometry alone. Across, the species stand one unit apart from 0 to their number; upwards is time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iglass_core.checks import Floats, Ints
from iglass_core.simulate.gene_trees import Genealogies
from iglass_core.species_tree import SpeciesTree

MIXED = -1
"""In place of a species, for a lineage with descendants in several."""

_TIP_WIDTH = 0.8
_TAPER = 0.7  # the ancestor of k species is k to this power times as wide as one of them


@dataclass(frozen=True, eq=False)
class Strands:
    """One gene tree inside the tubes.

    Attributes
    ----------
    strokes : array (strokes, 4)
        Straight pieces (x0, y0, x1, y1). A lineage rises with its tube, and a merge is two level pieces.
    species
        For each stroke, the species of all its descendants, or `MIXED`.
    nodes : array (2n - 1, 2)
        The (x, y) of each node of the gene tree.
    crossings
        How many times a merge passes over another lineage.
    """

    strokes: Floats
    species: Ints
    nodes: Floats
    crossings: int


@dataclass(frozen=True, eq=False)
class Tubes:
    """A tube for each node of `tree`. Two sisters' tops lie side by side and fill their parent's bottom.

    A tube stays above its own species, so no two overlap. Widths do not show population sizes.

    Attributes
    ----------
    bottoms, tops : array (nodes, 2)
        The left and right edge of each tube at its two ends.
    ends
        The height of each tube's top.

    Examples
    --------
    >>> Tubes.of(SpeciesTree.from_newick("(A:1,B:1);"), top=3).bottoms.round(2).tolist()
    [[0.1, 0.9], [1.1, 1.9], [0.35, 1.65]]
    """

    tree: SpeciesTree
    bottoms: Floats
    tops: Floats
    ends: Floats

    @classmethod
    def of(cls, tree: SpeciesTree, top: float) -> "Tubes":
        """The tubes, with the root's drawn up to the height `top`."""
        counts = [len(clade) for clade in tree.clades]
        starts = [0] * len(counts)
        for node in reversed(range(len(tree.names), len(counts))):
            left, right = tree.children[node]
            starts[left], starts[right] = starts[node], starts[node] + counts[left]
        widths = _TIP_WIDTH * np.array(counts) ** _TAPER
        bottoms = np.add.outer(starts, [0.5 - _TIP_WIDTH / 2, 0.5 + _TIP_WIDTH / 2])
        tops = np.empty_like(bottoms)
        for node in range(len(tree.names), len(counts)):
            left, right = tree.children[node]
            fork, scale = starts[right], widths[node] / (widths[left] + widths[right])
            tops[left], tops[right] = (fork - scale * widths[left], fork), (fork, fork + scale * widths[right])
            bottoms[node] = tops[left, 0], tops[right, 1]
        tops[-1] = bottoms[-1]
        return cls(tree, bottoms, tops, np.array([*(tree.heights[up] for up in tree.parent[:-1]), top]))

    @property
    def tips(self) -> Floats:
        """The middle of each species' tube at the present."""
        return self.bottoms[: len(self.tree.names)].mean(axis=1)

    def outline(self) -> Floats:
        """The corners (x, y) of all the tubes as one shape, from the top left round to the top right."""
        corners: dict[int, list[tuple[float, float]]] = {}
        for node, (pair, height) in enumerate(zip(self.tree.children, self.tree.heights, strict=True)):
            below = corners.pop(pair[0]) + corners.pop(pair[1]) if pair else [(x, height) for x in self.bottoms[node]]
            corners[node] = [(self.tops[node, 0], self.ends[node]), *below, (self.tops[node, 1], self.ends[node])]
        return np.array(corners.popitem()[1])

    def strands(self, genes: Genealogies, locus: int) -> Strands:
        """One of the gene trees of `genes`, whose heights are on the same scale as the species tree's.

        A lineage keeps its share of the way across its tube, so lineages can cross only at a merge of two that are
        not neighbours. There is no crossing if the gene tree can be drawn without one.
        """
        children, heights = genes.children[locus].tolist(), genes.heights[locus].tolist()
        species, tips = genes.species.tolist(), len(genes.species)
        ranks = _ranks(children, self.tips[genes.species].tolist())
        for first, second in children:
            species.append(species[first] if species[first] == species[second] else MIXED)
        places = [(0.0, 0.0)] * len(species)
        strokes: list[tuple[float, ...]] = []
        leaving: dict[int, dict[int, float]] = {}
        crossings = 0
        for node, pair in enumerate(self.tree.children):
            tube = _Tube(
                self.bottoms[node].tolist(), self.tops[node].tolist(), self.tree.heights[node], self.ends[node]
            )
            if pair:
                shares = {line: tube.share(x) for child in pair for line, x in leaving.pop(child).items()}
            else:
                own = sorted((tip for tip in range(tips) if species[tip] == node), key=ranks.__getitem__)
                shares = {tip: (place + 0.5) / len(own) for place, tip in enumerate(own)}
            since = {line: tube.at(share, tube.start) for line, share in shares.items()}
            for tip in () if pair else since:
                places[tip] = since[tip]
            is_root = node == len(self.ends) - 1
            for merged, ((first, second), height) in enumerate(zip(children, heights, strict=True), tips):
                if first in shares and second in shares and (is_root or height < tube.end):
                    ends = {line: shares.pop(line) for line in (first, second)}
                    shares[merged], passed = _merge(sorted(ends.values()), shares, ranks, ranks[merged])
                    places[merged] = since[merged] = tube.at(shares[merged], height)
                    crossings += passed
                    for line, share in ends.items():
                        corner = tube.at(share, height)
                        strokes += [(*since[line], *corner, species[line]), (*corner, *places[merged], species[line])]
            tops = {line: (tube.exit(share), max(tube.end, since[line][1])) for line, share in shares.items()}
            strokes += [(*since[line], *top, species[line]) for line, top in tops.items()]
            leaving[node] = {line: x for line, (x, _) in tops.items()}
        table = np.array(strokes)
        return Strands(table[:, :4], table[:, 4].astype(np.int64), np.array(places), crossings)


@dataclass(frozen=True)
class _Tube:
    bottom: Sequence[float]
    top: Sequence[float]
    start: float
    end: float

    def share(self, x: float) -> float:
        """How far across the bottom `x` is."""
        return (x - self.bottom[0]) / (self.bottom[1] - self.bottom[0])

    def at(self, share: float, height: float) -> tuple[float, float]:
        """The point that is so far across at this height."""
        low = self.bottom[0] + share * (self.bottom[1] - self.bottom[0])
        risen = (height - self.start) / (self.end - self.start) if self.end > self.start else 0.0
        return low + risen * (self.exit(share) - low), height

    def exit(self, share: float) -> float:
        """The x that is so far across the top."""
        return self.top[0] + share * (self.top[1] - self.top[0])


def _ranks(children: Sequence[Sequence[int]], homes: Sequence[float]) -> list[int]:
    """The first tip below each node, counted from the left, when each merge has its more leftward child first."""
    sums, sizes = list(homes), [1] * len(homes)
    for first, second in children:
        sums.append(sums[first] + sums[second])
        sizes.append(sizes[first] + sizes[second])
    ranks = [0] * len(sizes)
    for node in reversed(range(len(homes), len(sizes))):
        left, right = sorted(children[node - len(homes)], key=lambda child: sums[child] / sizes[child])
        ranks[left], ranks[right] = ranks[node], ranks[node] + sizes[left]
    return ranks


def _merge(ends: Sequence[float], others: dict[int, float], ranks: Sequence[int], rank: int) -> tuple[float, int]:
    """Where the lineages at the two `ends` become one, and how many of the `others` lie between them."""
    low, high = ends
    between = [line for line, share in others.items() if low < share < high]
    posts = [low, *sorted(others[line] for line in between), high]
    gap = sum(ranks[line] < rank for line in between)
    return (posts[gap] + posts[gap + 1]) / 2, len(between)
