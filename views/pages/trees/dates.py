"""The dated tree, and what stands behind each split."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from iglass_core.inference import Inference, Node

from ...kit import figures as f
from ...kit.controls import Settings
from ...kit.scene import Action, Cell, Question, Scene, Table
from ...kit.sliders import LOCI, N_A, N_B, TAU, THETA
from ...kit.text import Fact, counted, number
from ...shapes import dated_tree
from ...shapes.dated_tree import METHOD_NAMES, MOST_NAMES, NAMES_A_SCREEN, interval_text, shorten, split_name, time_text
from ..correction import GLASS
from . import examples
from .analysis import CONTROLS, Analysis, scenes
from .inputs import METHOD, NODE

_MARGIN = 7  # the rows of names that would fit in the room of the tree's title and axis
_MOST_LOCI = 500  # points in the figure of a split's loci


def _to_sliders(label: str, node: Node, per_site: bool) -> Action | None:
    """The button that opens this split as a pair of species, if its τ is known. Lengths `per_site` give θ too."""
    if node.tau is None or not node.size or not node.loci:
        return None
    scaled = {TAU: node.tau, GLASS: node.glass / node.size, **({THETA: 2 * node.size} if per_site else {})}
    values: dict[Any, float] = {slider: float(f"{value:.4g}") for slider, value in scaled.items()}
    values |= {LOCI: node.loci, N_A: node.n_a, N_B: node.n_b}
    changes = {slider: min(max(value, slider.low), slider.high) for slider, value in values.items()}
    return Action(label, changes, view="correction")


def _spread(result: Inference, chosen: int, unit: str, true: float | None) -> f.Figure:
    node = result.nodes[chosen]
    order = np.argsort(node.times, kind="stable")[: np.isfinite(node.times).sum()]
    ranks = np.arange(1, len(order) + 1)
    if len(order) > _MOST_LOCI:
        ranks = np.unique(np.geomspace(1, len(order), _MOST_LOCI).round().astype(int))
    times, names = node.times[order[ranks - 1]], [result.locus_names[locus] for locus in order[ranks - 1]]
    tips = np.array([f"locus {shorten(name, 60)}: {time_text(t, node)}" for name, t in zip(names, times, strict=True)])
    stray = np.array([name in result.outliers for name in names], dtype=bool)
    low, high = np.reshape(node.interval or (), (2, -1))
    counts = (1, 2, 5, 10, 20, 50) if len(order) < 70 else [10**power for power in range(8)]
    return f.Figure(
        "spread",
        f"Split {chosen + 1}: each locus's first coalescence" + ", as a posterior mean" * (result.samples > 1),
        f.Axis(f"time ago ({unit})"),
        f.Axis("loci so far", 0.7, 1.4 * len(order) + 1, log=True, ticks={k: f"{k:,}" for k in counts}),
        [
            f.boxes(low, -np.inf, high, np.inf, "exact", tips=[f"95%: {interval_text(node)}"] * len(low), alpha=0.3),
            f.rule("a", "true", x=[] if true is None else true, dash="solid"),
            f.rule("exact", "estimate", x=[] if node.time is None else node.time, dash="solid", width=2.5),
            f.points(times[~stray], ranks[~stray], "glass", "locus", tips[~stray].tolist(), size=7),
            f.points(
                times[stray], ranks[stray], "approximate", "stray", tips[stray].tolist(), marker="triangle", size=13
            ),
        ],
        alt=f"The times of {counted(len(order), 'locus', 'loci')} in rising order. The earliest is the GLASS time.",
    )


def _splits(result: Inference, chosen: int, example: bool) -> Table:
    rows: list[list[Cell]] = []
    for k, node in enumerate(result.nodes[:MOST_NAMES]):
        true = examples.TRUE_TIMES.get(node.species, "no such clade")
        rows.append(
            [
                Action(str(k + 1), {NODE: k + 1}, chosen=k == chosen),
                split_name(result, k, 24),
                time_text(node.glass, node),
                time_text(node.time, node),
                interval_text(node),
                *([true] if example else []),
                shorten(node.locus, 30) or "none",
                "no other locus" if node.shift is None else number(node.shift),
                _to_sliders("Send", node, example or result.scale_given) or "τ unknown",
            ]
        )
    header = ["Split", "Clades", "GLASS", "Time", "95% interval", *["True"] * example, "Earliest locus"]
    title = "The splits" if len(result.nodes) <= MOST_NAMES else f"The first {MOST_NAMES} splits; the CSV has all"
    return Table("splits", title, [*header, "Rise without it", "To the sliders"], rows)


def _verdict(result: Inference, asked: bool) -> str:
    """The one thing to know of how the dates came about."""
    failed = not all(check.passed for check in result.checks)
    if result.scale is None:
        return "With no population size, these are upper bounds."
    if result.method == "mean":
        return "The dates come from means" + ("." if asked else ", as the minima cannot be trusted.")
    if failed:
        return "The minima fail their tests, so this is likely too young."
    if result.outliers:
        return "Stray {outliers} " + ("was left in." if asked else "was left out.")
    return "Locus {locus} sets it." if result.method == "nodewise" else ""


def _layout(result: Inference, chosen: int | None) -> tuple[list[str], float]:
    """The rows, and the screens that they fill. In a tall tree, the loci stand beside the `chosen` split."""
    n = len(result.species)
    rows = max(9, math.ceil(9 * (min(n, MOST_NAMES) + _MARGIN) / (NAMES_A_SCREEN + _MARGIN)))
    beside = 0 if chosen is None else dated_tree.row(result, chosen) / n * rows
    start = 4 if rows < 14 else int(np.clip(round(beside - 2.5), 4, rows - 5))
    sides = ["read"] * 4 + ["."] * (start - 4) + ["spread"] * 5 + ["."] * (rows - start - 5)
    return [f"tree tree tree {side} {side}" for side in sides], rows / 9


def draw(settings: Settings) -> Iterator[Scene]:
    wanted, asked = settings[NODE], settings[METHOD] != "auto"

    def answer(analysis: Analysis, result: Inference) -> Scene:
        summary, example = analysis.summary, analysis.example
        moves = [abs(node.glass - node.time) if node.time is not None else -1 for node in result.nodes]
        chosen = wanted - 1 if 0 < wanted <= len(moves) else int(np.argmax(moves))
        node = result.nodes[chosen]
        named = "substitutions per site" if example or result.scale_given else ""
        unit = named or "the trees' own units"
        true = examples.TRUE_TIMES.get(node.species) if example else None
        tree = dated_tree.figure(result, unit, examples.TRUTH if example else None, chosen, label_width=30)
        tree = replace(tree, click=lambda x, y: {NODE: dated_tree.nearest_split(result, x, y) + 1})
        (low, high), digits = node.interval or (None, None), dated_tree.digits(node)
        numbers = {"glass": node.glass, "low": low, "high": high, "true": true, "shift": node.shift, "tau": node.tau}
        facts: dict[str, Fact | str] = {
            **summary.facts,
            **{name: Fact(math.nan if value is None else value, digits=digits) for name, value in numbers.items()},
            "time": Fact(math.nan if node.time is None else node.time, named, analysis.how, digits),
            "split": f"{chosen + 1} ({split_name(result, chosen, 14)})",
            "locus": shorten(node.locus, 24),
            "method": METHOD_NAMES[result.method],
            "outliers": f"locus {shorten(result.outliers[0], 24)}" + (" (and more)" if result.outliers[1:] else "")
            if result.outliers
            else "none",
            "undated": Fact(sum(one.time is None for one in result.nodes)),
        }
        date = "cannot be dated" if node.time is None else "is at {time}"
        date += " (95%: {low} to {high})" if node.interval and node.time is not None else ""
        date += "" if result.method == "glass" else ", where GLASS says {glass}"
        scale = "" if result.scale is None else f" One coalescent unit is about {number(result.scale)} of these units."
        layout, screens = _layout(result, chosen if wanted else None)
        send = _to_sliders(f"Send split {chosen + 1} to the sliders", node, bool(named))
        return Scene(
            f"Read {{read}}. Split {{split}} {date}. {_verdict(result, asked)}",
            facts,
            [tree, _spread(result, chosen, unit, true)],
            tables=[summary.table(), _splits(result, chosen, example), *summary.by_species()],
            actions=[*analysis.fixes, *filter(None, [send])],
            layout=layout,
            screens=screens,
            notes=[result.reason + scale, *(note for note in result.notes if note not in summary.notes)],
            hint="Click a split to see its loci.",
        )

    return scenes(settings, answer)


QUESTION = Question("dates", "Dates", "When did the species split?", draw, "trees", (*CONTROLS, NODE))
