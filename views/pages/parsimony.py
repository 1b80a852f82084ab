"""Roch and Steel's Proposition 1: when branches are short, the tree with three cherries needs fewer changes."""

import numpy as np

from iglass_core.concatenation.parsimony import Split, informative_splits, parsimony_gap, split_chances, tallies

from ..kit import figures as f
from ..kit.controls import Choice, Settings
from ..kit.scene import Question, Scene
from ..kit.sliders import THETA
from ..kit.text import Fact, counted, number
from ..shapes.unrooted import COLORS, Unrooted

_SPLITS = {"".join(split.side): split for split in informative_splits()}
SPLIT = Choice("split", "Split", "CD", {key: split.label for key, split in _SPLITS.items()}, hint="or click a bar")

_TIPS = "ABCDEF"


def _tree(shape: str, name: str, split: Split) -> f.Figure:
    tree = Unrooted.of(shape)
    changed = [set(map(_TIPS.index, clade)) for clade in split.changes(shape)]
    x0, y0, x1, y1 = tree.ends([side in changed or set(range(6)) - side in changed for side in tree.sides])
    sides = ["a" if tip in split.side else "b" for tip in _TIPS]
    tips = ["a change of state"] * len(x0)
    layers = [
        f.segments(*tree.ends(), "ink", width=3),
        *tree.tips(list(_TIPS), sides, [f"{tip}: state {int(tip in split.side)}" for tip in _TIPS]),
        f.points((x0 + x1) / 2, (y0 + y1) / 2, "accent", "a change", tips, marker="diamond", size=20),
    ]
    title = f"{shape}, {name}: {counted(split.cost(shape), 'change')}"
    alt = f"The split {split.label} needs changes above {' and '.join(map(''.join, split.changes(shape)))}."
    return tree.figure(f"tree_{shape.lower()}", title, layers, alt)


def _costs(theta: float, chosen: Split) -> f.Figure:
    splits, chances = informative_splits(), split_chances(theta)
    x = np.arange(len(splits))
    layers = [
        f.boxes(splits.index(chosen) - 0.5, 0, splits.index(chosen) + 0.5, np.inf, "accent", tips=["chosen"], alpha=0.2)
    ]
    for shape, left in (("Y", -0.38), ("Z", 0.0)):
        tips = [
            f"{split.label}\nchance {number(chance)}\n{counted(split.cost(shape), 'change')} on {shape}"
            for split, chance in zip(splits, chances, strict=True)
        ]
        extra = ", ".join(map(str, tallies(shape).values()))
        costs = [split.cost(shape) for split in splits]
        layers.append(f.boxes(x + left, 0, x + left + 0.38, costs, COLORS[shape], f"on {shape} (tally {extra})", tips))
    layers.append(f.rule("edge", x=[len(split.side) for split in splits].index(3) - 0.5))
    return f.Figure(
        "splits",
        f"The 25 informative splits: each 2|4 has chance {number(chances[0])}, and each 3|3 has {number(chances[-1])}",
        f.Axis("the smaller side of the split", -0.6, len(x) - 0.4, ticks=dict(enumerate(_SPLITS)), upright=True),
        f.Axis("changes", 0, 3.3, ticks={k: str(k) for k in (1, 2, 3)}),
        layers,
        alt="Paired bars. Y is cheaper on more of the common 2|4 splits, and Z on more of the rarer 3|3 splits.",
        click=lambda at, _: {SPLIT: list(_SPLITS)[min(max(round(at), 0), len(x) - 1)]},
    )


def _gap(theta: float) -> f.Figure:
    thetas = np.geomspace(THETA.low, THETA.high, 200)
    gaps = parsimony_gap(thetas)
    top = 1.9 * gaps.max()
    return f.Figure(
        "gap",
        "Changes on Z less those on Y",
        f.Axis("θ", THETA.low, THETA.high, log=True),
        f.Axis("gap a site", 1.25 * gaps.min(), top),
        [
            f.rule("edge", y=0, dash="solid"),
            f.line(thetas, gaps, "exact", "exact", width=3),
            f.line(
                thetas,
                np.where(thetas / 60 < 2 * top, thetas / 60, np.nan),
                "approximate",
                "θ/60, approximate",
                width=3,
            ),
            f.text(THETA.low, [0.75 * top, 0.8 * gaps.min()], ["Y wins", "Z wins"], "muted", anchor="right", size=15),
            f.points(theta, parsimony_gap(theta), "ink", marker="ring", size=13),
        ],
        alt="The gap follows θ/60 at small θ, peaks, and turns negative at θ = 1.",
        click=lambda at, _: {THETA: float(f"{min(max(at, THETA.low), THETA.high):.2g}")},
    )


def draw(settings: Settings) -> Scene:
    theta, split = settings[THETA], _SPLITS[settings[SPLIT]]
    gap = round(parsimony_gap(theta), 15)
    if gap > 0:
        sentence = "Yes. Even if Z is the species tree, Y needs {gap} fewer changes a site; the paper gives {paper}."
    elif gap < 0:
        sentence = "Not at this θ. Above θ = 1 the verdict flips, and Z needs {gap} fewer changes a site than Y."
    else:
        sentence = "At θ = 1 the two trees tie: the gap is {gap} changes a site. Below it Y wins, and above it Z."
    facts = {
        "gap": Fact(abs(gap), how="exact"),
        "paper": Fact(theta / 60, how="approximate"),
        "cost_y": Fact(split.cost("Y")),
        "cost_z": Fact(split.cost("Z")),
    }
    kinds = ", ".join(f"{side}|{6 - side} splits with {counted(extra, 'extra change')}" for side, extra in tallies("Y"))
    return Scene(
        sentence,
        facts,
        [_tree("Y", "three cherries", split), _tree("Z", "the caterpillar", split), _gap(theta), _costs(theta, split)],
        layout=["tree_y " * 3 + "tree_z " * 3 + "gap " * 4, "splits " * 10],
        notes=[f"The tallies count, in order: {kinds}."],
    )


QUESTIONS = (
    Question(
        "parsimony",
        "Parsimony",
        "Can a wrong tree be the more parsimonious?",
        draw,
        "parsimony",
        (SPLIT,),
        {THETA: 0.1},
    ),
)
