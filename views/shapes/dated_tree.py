"""A dated species tree and the GLASS tree on one time axis, with the present at the left."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from iglass_core._support.checks import Floats
from iglass_core.inference import Inference, Node, Tree

from ..kit import figures as f
from ..kit.sliders import round_up
from ..kit.text import number
from . import tree_layout

METHOD_NAMES = {
    "nodewise": "node-wise iGLASS",
    "pairwise": "pairwise iGLASS",
    "approximate": "approximate iGLASS",
    "glass": "GLASS",
    "mean": "mean-based",
}
#: Of more species than this, only some are named on the axis.
MOST_NAMES = 300
#: So many names fit on one screen.
NAMES_A_SCREEN = 28


def shorten(label: str, most: int) -> str:
    """`label` with its middle cut out if it has more than `most` characters.

    >>> shorten("Sistrurus_catenatus_edwardsii", 15)
    'Sistrur…wardsii'
    """
    return label if len(label) <= most else f"{label[: most // 2]}…{label[-((most - 1) // 2) :]}"


def split_name(result: Inference, split: int, most: int = 20) -> str:
    """The two clades of a split, such as "A, B | C +4", each in about `most` characters."""

    def clade(node: int) -> str:
        n = len(result.species)
        names = result.species[node : node + 1] if node < n else result.nodes[node - n].species
        whole = ", ".join(names[:most])
        if len(whole) <= most:
            return whole
        return shorten(names[0], most) + (f" +{len(names) - 1:,}" if len(names) > 1 else "")

    return " | ".join(map(clade, result.tree.children[split]))


def digits(node: Node) -> int:
    """Enough significant digits to tell the ends of the split's interval apart."""
    low, high = node.interval or (0, 0)
    return min(max(3, round(math.log10(high / (high - low))) + 2), 10) if high > low else 4


def time_text(time: float | None, node: Node) -> str:
    """A time at this split, in words."""
    return "undated" if time is None else number(time, digits(node))


def interval_text(node: Node) -> str:
    """A split's 95% interval in words."""
    return " to ".join(time_text(end, node) for end in node.interval) if node.interval else "none"


@dataclass(frozen=True)
class _Drawn:
    """A tree with the place of each node. An undated split stands at its oldest dated descendant, or at 0."""

    tree: Tree
    x: Floats
    y: Floats

    @classmethod
    def on(cls, tree: Tree, rows: Mapping[str, float]) -> "_Drawn":
        """`tree`, with its tips on these rows."""
        x, y = [0.0] * len(tree.species), [rows[name] for name in tree.species]
        for (left, right), time in zip(tree.children, tree.times, strict=True):
            x.append(max(x[left], x[right]) if time is None else time)
            y.append((y[left] + y[right]) / 2)
        return cls(tree, np.array(x), np.array(y))

    def strokes(self, color: str, label: str, which: NDArray[np.bool_], shift: float = 0.0, **style: Any) -> f.Layer:
        """The branches and crossbars under the splits marked in `which`, moved down by `shift` rows."""
        splits = np.flatnonzero(which)
        below = np.array(self.tree.children)[splits].T
        x, y, time = self.x[below], self.y[below] + shift, self.x[len(self.tree.species) + splits]
        return f.segments([*x, time], [*y, y[0]], time, [*y, y[1]], color, label, **style)


def _laid_out(tree: Tree) -> _Drawn:
    n = len(tree.species)
    rows = tree_layout.rows(((),) * n + tree.children)
    return _Drawn.on(tree, dict(zip(tree.species, rows[:n].tolist(), strict=True)))


def _span(result: Inference, truth: Tree | None) -> float:
    times = [*result.tree.times, *result.glass_tree.times, *(truth.times if truth else ())]
    times += [node.interval[1] for node in result.nodes if node.interval]
    return max(filter(None, times), default=1.0)


def _numbered(x: Floats, y: Floats, first: list[int]) -> NDArray[np.bool_]:
    """The splits, `first` and then from the root down, whose numbers have room; x is a share of the axis."""
    n = len(x) + 1
    apart = 0.7 * max(min(n / NAMES_A_SCREEN, 1), n / MOST_NAMES)
    shown = np.zeros(len(x), dtype=bool)
    for k in [*first, *reversed(range(len(x)))]:
        shown[k] |= not (shown & (abs(x - x[k]) < 0.05) & (abs(y - y[k]) < apart)).any()
    return shown


def row(result: Inference, split: int) -> float:
    """Where `figure` draws the split with this index: the species are on rows 0, 1, 2 … from the top."""
    return float(_laid_out(result.tree).y[len(result.species) + split])


def nearest_split(result: Inference, x: float, y: float) -> int:
    """The index of the split that `figure` draws nearest to this point."""
    n, drawn = len(result.species), _laid_out(result.tree)
    return int(np.hypot((drawn.x[n:] - x) / _span(result, None), (drawn.y[n:] - y) / min(n, 30)).argmin())


def size(result: Inference) -> tuple[float, float]:
    """The width and height, in inches, at which `figure` is easy to read."""
    longest = min(max(map(len, result.species)), 60)
    return 8 + 0.07 * longest, max(4.5, 1.8 + 0.2 * min(len(result.species), MOST_NAMES))


def figure(
    result: Inference,
    unit: str = "units of the gene trees' branch lengths",
    truth: Tree | None = None,
    chosen: int | None = None,
    label_width: int = 60,
) -> f.Figure:
    """The dated tree with its intervals, over the GLASS tree and any `truth`. Splits are numbered from 1.

    The split with the index `chosen` is ringed. Names of more than `label_width` characters are shortened.
    """
    n, drawn, span = len(result.species), _laid_out(result.tree), _span(result, truth)
    rows = dict(zip(result.species, drawn.y[:n].tolist(), strict=True))
    x, y, shift = drawn.x[n:], drawn.y[n:], min(0.012 * n, 0.2)
    color = "approximate" if result.method == "approximate" else "exact"
    name = METHOD_NAMES[result.method]
    tips = np.array(
        [
            f"Split {k + 1}: {split_name(result, k, 40)}\n{name}: {time_text(node.time, node)}\n"
            f"95% interval: {interval_text(node)}\nGLASS: {time_text(node.glass, node)}"
            for k, node in enumerate(result.nodes)
        ]
    )
    dated = np.array([node.time is not None for node in result.nodes])
    known, half = np.array([node.interval is not None for node in result.nodes]), 1.6 * shift
    low, high = np.reshape([node.interval for node in result.nodes if node.interval], (-1, 2)).T
    ringed = [] if chosen is None else [chosen]
    numbers = np.array([f" {k + 1}{'' if has else '?'} {' ' * (k == chosen)}" for k, has in enumerate(dated)])
    left, right = _numbered(x / span, y, ringed) & [x > 0.06 * span, x <= 0.06 * span]
    true, glass = (_Drawn.on(tree or result.tree, rows) for tree in (truth, result.glass_tree))
    every, step = np.ones(n - 1, dtype=bool), math.ceil(n / MOST_NAMES)
    ruler = np.arange(0, span, round_up(span / 5)) if n > NAMES_A_SCREEN else np.empty(0)  # the axis is far below
    return f.Figure(
        "tree",
        "The dated species tree" + (", from half path lengths" if result.non_clock else ""),
        f.Axis(f"time ago ({unit})", -0.015 * span, 1.07 * span),
        f.Axis(
            "",
            n - 0.4,
            -1.8 * step if len(ruler) else -0.6,
            ticks={at: shorten(s, label_width) for s, at in rows.items() if at % step == 0},
        ),
        [
            f.rule("grid", x=ruler, dash="solid", width=1),
            f.text(ruler[1:], -1.1 * step, [number(time) for time in ruler[1:]], "muted", size=13),
            true.strokes("a", "true tree", every & (truth is not None), -shift, width=1.5),
            glass.strokes("glass", "GLASS", every & (result.glass_tree != result.tree), shift, width=1.5, alpha=0.8),
            f.boxes(low, y[known] - half, high, y[known] + half, color, "95% interval", tips[known].tolist(), 0.3),
            drawn.strokes(color, name, dated, dash="dashed" if color == "approximate" else "solid"),
            drawn.strokes("accent", "", ~dated, dash="dotted"),
            f.points(0, drawn.y[:n], color, tips=result.species, size=5),
            f.points(x[dated], y[dated], color, tips=tips[dated].tolist(), size=7),
            f.points(x[~dated], y[~dated], "accent", "undated", tips[~dated].tolist(), marker="diamond", size=14),
            f.points(x[ringed], y[ringed], "ink", tips=tips[ringed].tolist(), marker="ring", size=17, width=2),
            f.text(x[left], y[left], numbers[left].tolist(), anchor="left", size=13),
            f.text(x[right], y[right], numbers[right].tolist(), anchor="above right", size=13),
        ],
        alt=f"A tree of {n:,} species with the present at the left. Each split has a number and an interval.",
    )
