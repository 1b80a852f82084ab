"""What the four questions share: their figures, their facts and their small print."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from iglass_core._support.checks import Floats
from iglass_core.accuracy import Score

from ...kit import figures as f
from ...kit.controls import Changes, Settings
from ...kit.scene import Action, Question, Scene, Table
from ...kit.sliders import LOCI, N_A
from ...kit.text import Fact, counted, number
from ...shapes.dated_tree import shorten
from .design import CONTROLS, DEFAULTS, GRIDS, NODE, SETS, Design
from .runs import SECONDS_A_SCENE, Run, runs

NAMES = {"glass": "GLASS", "iglass": "the paper's iGLASS", "default": "our default"}
#: Each is thinner than the last, so that all three show where they agree.
_LOOKS: dict[str, tuple[str, dict[str, Any], float]] = {
    "glass": ("glass", {"marker": "square", "size": 15, "alpha": 0.45}, 6),
    "iglass": ("exact", {"marker": "ring", "size": 13, "width": 2}, 3),
    "default": ("accent", {"marker": "diamond", "size": 13}, 1.5),
}


@dataclass(frozen=True)
class Measure:
    """A score, by its `name` in `Errors` or "topology", at one node (from 1) or over all (0), times `factor`."""

    name: str
    node: int = 0
    factor: float = 1.0
    methods: Sequence[str] = tuple(NAMES)

    def of(self, score: Score) -> Floats:
        """The value and its standard error."""
        part = score.nodes if self.node else score.overall
        found = score.topology if self.name == "topology" else getattr(part, self.name)
        both = self.factor * np.array([found.value, found.error])
        return both[:, self.node - 1] if self.node else both

    def facts(self, run: Run, unit: str = "") -> dict[str, Fact]:
        """Each value at the sliders, such as "glass_bias", its standard "…_error" and twice that, "…_margin"."""
        found = {}
        for method in self.methods:
            value, error = self.of(getattr(run.here, method))
            found[f"{method}_{self.name}"] = Fact(value, unit, "simulated", 2 + (unit == "%"))
            found[f"{method}_{self.name}_error"] = Fact(error, unit, digits=2)
            found[f"{method}_{self.name}_margin"] = Fact(2 * error, unit, digits=1)
        return found


def _with_error(value: float, error: float) -> str:
    return "none" if np.isnan(value) else f"{number(value)} ± {number(2 * error, 2)}"


def _marks(method: str, x: Floats, found: Floats, places: Sequence[str], y: f.Axis) -> list[f.Layer]:
    """Points with bars of two standard errors. On a logarithmic axis, a bar that passes 0 runs off the figure."""
    color, look, width = _LOOKS[method]
    known = np.flatnonzero(np.isfinite(found[:, 0]))
    x, (value, error) = x[known], found[known].T
    low, high = value - 2 * error, value + 2 * error
    tips = [f"{NAMES[method]}, {places[k]}\n{_with_error(*found[k])}" for k in known.tolist()]
    return [
        f.segments(x, np.where(y.log & (low <= 0), -np.inf, low), x, high, color, width=min(width, 2)),
        f.points(x, value, color, NAMES[method], tips, **look),
    ]


def curves(run: Run, name: str, title: str, y: f.Axis, measure: Measure, guide: f.Layer, alt: str) -> f.Figure:
    """The measure against loci or lineages, over the line `guide`."""
    design = run.design
    points = [point for point in design.points if point in run.scores]
    x, places = np.array([design.x(point) for point in points], dtype=float), [point.words for point in points]
    layers = [guide, f.rule("muted", x=design.x(design.here))]
    for method in measure.methods:
        found = np.array([measure.of(getattr(run.scores[point], method)) for point in points])
        color, _, width = _LOOKS[method]
        layers += [
            f.line(x, found[:, 0], color, width=width, alpha=min(1, 2 / width)),
            *_marks(method, x, found, places, y),
        ]
    slider, last = LOCI if design.against == "loci" else N_A, design.x(design.points[-1])
    label = "loci" if design.against == "loci" else "lineages a species"

    def pick(at: float, _: float) -> Changes:
        return {slider: min(map(design.x, design.points), key=lambda x: abs(np.log(x / max(at, 1))))}

    ticks = {float(x): f"{x:,}" for x in (GRIDS[design.against] if last <= 200 else (1, 10, 100, 1000, 10_000))}
    return f.Figure(name, title, f.Axis(label, 0.85, 1.2 * last, True, ticks), y, layers, alt=alt, click=pick)


def _clade(run: Run, node: int, most: int) -> str:
    return shorten(", ".join(run.here.clades[node - 1]), most)


def by_node(run: Run, name: str, title: str, y: f.Axis, measure: Measure, guide: f.Layer, alt: str) -> f.Figure:
    """The measure at each node, at the sliders. A click chooses a node."""
    nodes = range(1, len(run.here.heights) + 1)
    marked = np.array([measure.node] if measure.node else [])
    layers = [
        f.boxes(marked - 0.5, -np.inf, marked + 0.5, np.inf, "grid", tips=["the chosen node"] * len(marked)),
        guide,
    ]
    places = [f"node {node} ({_clade(run, node, 40)})" for node in nodes]
    for k, method in enumerate(measure.methods):
        found = np.array([replace(measure, node=node).of(getattr(run.here, method)) for node in nodes])
        layers += _marks(method, np.add(nodes, 0.2 * (k - (len(measure.methods) - 1) / 2)), found, places, y)
    ticks = {float(node): str(node) for node in nodes[:: 1 + len(nodes) // 13]}
    across = f.Axis("node, from the youngest", 0.5, len(nodes) + 0.5, ticks=ticks)

    def pick(at: float, _: float) -> Changes:
        return {NODE: min(max(round(at), 1), len(nodes))}

    return f.Figure(name, title, across, y, layers, alt=alt, click=pick)


def node_table(run: Run, measures: dict[str, Measure]) -> Table:
    """Each node's scores at the sliders, under the names of the `measures`."""
    columns = [(words, measure, method) for words, measure in measures.items() for method in measure.methods]
    rows: list[list[str | float]] = [
        [
            node,
            _clade(run, node, 30),
            height,
            *(_with_error(*replace(m, node=node).of(getattr(run.here, method))) for _, m, method in columns),
        ]
        for node, height in enumerate(run.here.heights.tolist(), 1)
    ]
    header = ["Node", "Clade", "Height", *(f"{words}, {NAMES[method]}" for words, _, method in columns)]
    return Table("nodes", f"Each node, with {run.design.here.words}", header, rows)


def where(node: int) -> str:
    """The chosen node in words."""
    return f"at node {node}" if node else "averaged over the nodes"


def _completed(scene: Scene, run: Run, settings: Settings, node: int) -> Scene:
    here, sets = run.design.here, [run.scores[point].replicates for point in run.scores]
    capped = (here.loci, here.lineages) != (settings[LOCI], settings[N_A])
    facts: dict[str, Fact | str] = {
        "study": here.words + " (the most simulated)" * capped,
        "sets": Fact(run.here.replicates),
        "kept": Fact(100 * run.here.kept, "%", "simulated"),
    }
    count = counted(max(sets), "data set") if min(sets) == max(sets) else f"{min(sets):,} to {max(sets):,} data sets"
    has_nodes = any(figure.name.startswith("node") for figure in scene.figures)
    limited = any(point.sets < settings[SETS] for point in run.design.points)
    notes = [
        f"Bars and ± are 2 standard errors, from {count} a point{', since the work has a ceiling' * limited}. "
        "The paper's iGLASS is told that every population has size 1. Our default is told nothing; at the dotted line "
        f"it kept the minima in {number(100 * run.here.kept)}% of data sets, and took means in the rest.",
        f"The species tree, in coalescent units: {here.tree.newick()}",
    ]
    return replace(
        scene,
        facts={**facts, **scene.facts},
        actions=[Action("Average over the nodes", {NODE: 0})] if node else [],
        notes=[*scene.notes, *notes],
        hint="Click a curve to move the slider there." + " Click a node to follow it." * has_nodes,
        progress=run.progress,
        wait=SECONDS_A_SCENE,
    )


def question(key: str, name: str, title: str, answer: Callable[[Run, int], Scene], nodes: bool = True) -> Question:
    """A question that `answer` answers from a run and the chosen node, which is 0 for their mean."""

    def draw(settings: Settings) -> Iterator[Scene]:
        design = Design.of(settings)
        node = min(settings[NODE], len(design.here.tree.names) - 1) if nodes else 0
        for run in runs(design, settings.remember("accuracy", None, set)):
            yield _completed(answer(run, node), run, settings, node)

    return Question(key, name, title, draw, "accuracy", (*CONTROLS, NODE) if nodes else CONTROLS, DEFAULTS)
