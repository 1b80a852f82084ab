"""Gene trees inside the six-taxon species tree: with short branches, they merge only above the root."""

from dataclasses import replace

import numpy as np

from iglass_core._support.checks import Floats, Ints
from iglass_core.simulate.gene_trees import Genealogies, simulate_gene_trees
from iglass_core.site_patterns import TAXA

from ...kit import figures as f
from ...kit.controls import Settings
from ...kit.scene import Action, Scene
from ...kit.sliders import RESEED, SEED, round_up
from ...kit.text import Fact, number
from ...shapes.tubes import Tubes
from ...shapes.unrooted import COLORS, shortened
from .lab import Species

_GENES, _DRAWN = 4000, 3
_ALL = 2**TAXA - 1
_LEAST_SHARE = 0.4  # of the figure's height that the species tree takes


def _clades(children: Ints) -> Ints:
    """For trees of six tips, given by their merges (trees, 5, 2): the tips below each merge, as bit masks."""
    clades, each = np.empty((len(children), 2 * TAXA - 1), dtype=np.int64), np.arange(len(children))
    clades[:, :TAXA] = 1 << np.arange(TAXA)
    for node, (left, right) in enumerate(children.transpose(1, 2, 0), TAXA):
        clades[:, node] = clades[each, left] | clades[each, right]
    return clades[:, TAXA:]


def _splits(clades: Ints) -> Ints:
    """Each clade as a branch of the unrooted tree: its side that lacks the last tip."""
    return np.minimum(clades, _ALL - clades)


def _shape(clades: Ints) -> str:
    return "Z" if any(clade.bit_count() == TAXA // 2 for clade in clades.tolist()) else "Y"


class _Frame:
    """The tubes on a scale from 0 to 1. Recent times are `stretched` where the species tree would be too low to see."""

    def __init__(self, species: Species, oldest: float) -> None:
        self.root, self.top, base = species.tree.heights[-1], 1.12 * oldest, species.base
        self.share = max(self.root / self.top, _LEAST_SHARE) if base.heights[-1] else 0.0
        self.stretched = self.root < _LEAST_SHARE * self.top
        heights = tuple(self.share * (height / (base.heights[-1] or 1)) for height in base.heights)
        self.tubes = Tubes.of(replace(base, heights=heights), 1.0)

    def place(self, times: Floats) -> Floats:
        risen = np.maximum(times - self.root, 0) / (self.top - self.root)
        above = self.share + (1 - self.share) * (np.sqrt(risen) if self.stretched else risen)
        return np.where(times < self.root, self.share * times / (self.root or 1), above)

    def axis(self) -> f.Axis:
        step = round_up((self.top - self.root) / 4)
        above = np.arange(np.ceil(self.root / step + 0.4), self.top / step) * step
        times = np.array([0, self.root, *(above if self.share < 0.8 else [])])
        ticks = dict(zip([0.0, *self.place(times[1:]).tolist()], map(number, times), strict=True))
        return f.Axis("time ago (coalescent units)", -0.02, 1, ticks=ticks)


def _figure(frame: _Frame, genes: Genealogies, gene: int, clades: Ints, true: Ints, matches: bool) -> f.Figure:
    tubes, shape = frame.tubes, _shape(clades)
    strands = tubes.strands(replace(genes, heights=frame.place(genes.heights[:_DRAWN])), gene)
    (wall_x, wall_y), (x0, y0, x1, y1) = tubes.outline().T, strands.strokes.T
    names, merges, foreign = tubes.tree.names, strands.nodes[TAXA:], ~np.isin(clades, true)
    tips = np.array(
        [
            f"{', '.join(name for tip, name in enumerate(names) if clade >> tip & 1)}\nmerge at {number(time)}"
            for clade, time in zip(clades.tolist(), genes.heights[gene], strict=True)
        ]
    )
    layers = [
        f.area(wall_x, wall_y, "edge", alpha=0.16),
        f.segments(wall_x[:-1], wall_y[:-1], wall_x[1:], wall_y[1:], "edge", width=1),
        f.rule("edge", y=frame.share),
        f.segments(x0, y0, x1, y1, COLORS[shape]),
    ]
    for own, label, look in ((~foreign, "true clade", "circle"), (foreign, "false clade", "ring")):
        layers.append(
            f.points(merges[own, 0], merges[own, 1], "ink", label, tips[own].tolist(), marker=look, width=2, size=10)
        )
    ticks = dict(zip(tubes.tips.tolist(), map(shortened, names), strict=True))
    return f.Figure(
        f"gene_{gene + 1}",
        f"Gene {gene + 1}: " + ("the true tree" if matches else f"a wrong tree, shape {shape}"),
        f.Axis("", 0, TAXA, ticks=ticks, upright=max(map(len, names)) > 3),
        frame.axis(),
        layers,
        alt=f"A gene tree inside the species tree. {(merges[:, 1] >= frame.share).sum()} of its 5 merges are above the "
        f"root, and {foreign.sum()} make clades that the species tree lacks.",
        pinnable=False,
    )


def draw(settings: Settings) -> Scene:
    species = Species.of(settings)
    tree = species.tree
    genes = simulate_gene_trees(tree, 1, _GENES, settings[SEED])
    clades, (true,) = _clades(genes.children), _clades(np.array([tree.children[TAXA:]]))
    inner = [split for split in _splits(true).tolist() if 1 < split.bit_count() < TAXA - 1]
    matches = (_splits(clades)[:, :, None] == inner).any(axis=1).all(axis=1)
    frame = _Frame(species, genes.heights[:_DRAWN].max())
    facts = {
        "deepest": Fact(100 * (genes.heights[:, 0] >= tree.heights[-1]).mean(), "%", "simulated", 2),
        "matching": Fact(100 * matches.mean(), "%", "simulated", 2),
        "genes": Fact(_GENES),
        "root": Fact(tree.heights[-1], "coalescent units"),
    }
    notes = ["Gene trees are judged without their roots. Tube widths do not show population sizes.", species.note]
    if frame.stretched:
        notes[0] = "Recent times are stretched, or the species tree would be too low to see. " + notes[0]
    return Scene(
        "Of {genes} genes, {deepest} have no merge until above the root, where every pair of lineages is equally "
        "likely to merge. The unrooted gene tree is the species tree in {matching}.",
        facts,
        [_figure(frame, genes, gene, clades[gene], true, matches[gene]) for gene in range(_DRAWN)],
        actions=[Action("Other genes", RESEED.press(settings))],
        notes=notes,
    )
