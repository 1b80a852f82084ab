"""What `infer` returns. Times are in the input's own units unless stated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._support.checks import Floats
from ..trees import quote


@dataclass(frozen=True)
class Tree:
    """A rooted binary tree. The n species are nodes 0 to n - 1, and split k is node n + k; the root is last.

    Attributes
    ----------
    species
        The names, sorted.
    children, times
        For each split, its two nodes and its time; None where the data cannot date it.

    Examples
    --------
    >>> Tree(("A", "B", "C"), ((0, 1), (3, 2)), (1.0, 2.5)).newick()
    '((A:1,B:1):1.5,C:2.5);'
    >>> Tree(("A", "B", "C"), ((0, 1), (3, 2)), (None, 2.5)).newick()
    '((A,B),C:2.5);'
    """

    species: tuple[str, ...]
    children: tuple[tuple[int, int], ...]
    times: tuple[float | None, ...]

    def newick(self, comments: Sequence[str] = ()) -> str:
        """Newick without the lengths that touch an undated split. `comments` go after the splits' brackets."""
        heights = (0.0,) * len(self.species) + self.times
        texts = dict(enumerate(map(quote, self.species)))
        for split, (pair, time) in enumerate(zip(self.children, self.times, strict=True)):
            parts = (
                texts.pop(child)
                + ("" if time is None or (below := heights[child]) is None else f":{time - below:.12g}")
                for child in pair
            )
            texts[len(self.species) + split] = f"({','.join(parts)})" + (comments[split] if comments else "")
        return texts.popitem()[1] + ";"


@dataclass(frozen=True, eq=False)
class Node:
    """One split of the dated tree, between clades A and B.

    Attributes
    ----------
    species
        The sorted names below it.
    glass
        The most recent A–B coalescence at any locus, outliers included. For posteriors, it is the mean over samples
        of the GLASS time of these species' common ancestor.
    time
        The estimate, or None where the data cannot date the split.
    interval
        The 95% interval, or None where none can be given.
    exact
        Whether `time` is the minimum or its exact correction. It is False for the approximate and mean-based
        methods, and where more than 100 lineages a side may reach the split.
    locus
        The locus with the most recent A–B coalescence, outliers apart.
    shift
        How far that minimum rises without `locus`; None if no other locus has both clades.
    times : array (loci,)
        Each locus's first A–B coalescence, in the order of `Inference.locus_names`; NaN where it lacks a clade.
    size
        The ancestral population's size that was used: the length of one coalescent unit here. None if unknown.
    loci, n_a, n_b
        The number of loci with both clades, and the median numbers of their tips in each.
    """

    species: tuple[str, ...]
    glass: float
    time: float | None
    interval: tuple[float, float] | None
    exact: bool
    locus: str
    shift: float | None
    times: Floats
    size: float | None
    loci: int
    n_a: int
    n_b: int

    @property
    def tau(self) -> float | None:
        """`time` in coalescent units of the ancestral population."""
        return None if self.time is None or not self.size else self.time / self.size


@dataclass(frozen=True, eq=False)
class Check:
    """One test of whether the minima can be trusted, with the points of a plot that shows its evidence.

    Attributes
    ----------
    name
        "zeros", "ties", "crowding" or "rates".
    question
        What it asks; the model's answer is yes.
    passed, chance
        The verdict, and the chance of evidence this strong under the model, allowing for the number of splits.
    species
        The split that the points show: the one with the strongest evidence, or the root for "ties" and "rates".
    x, y, x_label, y_label
        The points, and the axes' names with their units.
    expected
        What the model expects of `y` at each `x`; for "zeros", the least that it allows.
    """

    name: str
    question: str
    passed: bool
    chance: float
    species: tuple[str, ...]
    x: Floats
    y: Floats
    expected: Floats
    x_label: str
    y_label: str


@dataclass(frozen=True, eq=False)
class Inference:
    """A dated species tree, with the reasons for it.

    Attributes
    ----------
    method
        The one that was used: "nodewise", "pairwise", "approximate", "glass" or "mean".
    reason
        Why, in one sentence.
    tree, nodes
        The dated tree, and one entry for each of its splits, children first.
    glass_tree
        The uncorrected single-linkage tree of all loci. Its shape may differ from that of `tree`.
    scale
        The length of one coalescent unit, over all populations (θ/2 in substitutions per site); None if unknown.
    scale_given
        Whether `scale` came from `theta` and not from the gene trees.
    checks
        The tests of the minima. There are none for trees without a clock, or with too few loci, and "rates" is left
        out where "zeros" or "ties" fails.
    outliers
        The loci far below all others at some split, or far taller. `auto` and `mean` leave them out.
    notes
        What the reader and the inference did or noticed, in sentences.
    samples
        The number of posterior samples used of each locus; 1 if there is no posterior.
    """

    method: str
    reason: str
    tree: Tree
    nodes: tuple[Node, ...]
    glass_tree: Tree
    scale: float | None
    scale_given: bool
    checks: tuple[Check, ...]
    outliers: tuple[str, ...]
    notes: tuple[str, ...]
    locus_names: tuple[str, ...]
    samples: int
    non_clock: bool

    @property
    def species(self) -> tuple[str, ...]:
        """The names, sorted."""
        return self.tree.species

    @property
    def loci(self) -> int:
        """The number of loci that were read."""
        return len(self.locus_names)

    @property
    def newick(self) -> str:
        """The dated tree."""
        return self.tree.newick()

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON holds it."""
        return {
            "species": list(self.species),
            "loci": self.loci,
            "method": self.method,
            "newick": self.newick,
            "nodes": [
                {
                    "species": list(node.species),
                    "glass": node.glass,
                    "time": node.time,
                    "interval": node.interval and list(node.interval),
                    "exact": node.exact,
                    "locus": node.locus,
                    "shift": node.shift,
                    "size": node.size,
                }
                for node in self.nodes
            ],
            "reason": self.reason,
            "glass_newick": self.glass_tree.newick(),
            "scale": self.scale,
            "non_clock": self.non_clock,
            "checks": [{"name": check.name, "passed": check.passed, "chance": check.chance} for check in self.checks],
            "outliers": list(self.outliers),
            "notes": list(self.notes),
        }
