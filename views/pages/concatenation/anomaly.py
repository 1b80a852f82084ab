"""The anomaly zone of four taxa, and how it differs from the failure of concatenation."""

import math

import numpy as np

from iglass_core._support.cache import cached
from iglass_core._support.checks import Floats
from iglass_core.concatenation.anomaly import (
    SPECIES_TREE,
    FourTaxonTrees,
    anomaly_boundary,
    anomaly_threshold,
    four_taxon_trees,
)
from iglass_core.concatenation.patterns import caterpillar

from ...kit import figures as f
from ...kit.controls import Number, Settings
from ...kit.scene import Scene
from ...kit.sliders import THETA, log_stops, round_up
from ...kit.text import Fact, number
from ...kit.theme import DIVERGING, Scale
from ...shapes.maps import marker
from .lab import BETA, clicked, states_of
from .zone import parsimony_edge

_LOW, _HIGH = 0.005, 3
DEEP = Number("x", "x", 0.1, _LOW, _HIGH, log_stops(_LOW, _HIGH), hint="deeper branch")
SHALLOW = Number("y", "y", 0.1, _LOW, _HIGH, log_stops(_LOW, _HIGH), hint="shallower branch")

_SCALE = Scale("matching ÷ likeliest other", 0.5, 2, DIVERGING[1:4], log=True)
_EDGES = np.geomspace(_LOW, _HIGH, 25)
_BLACK = "#111111"  # the cells are light in both themes
#: The kinds of gene tree, by their places in `FourTaxonTrees`.
_KINDS = (("matching", "exact", range(1)), ("balanced", "approximate", range(1, 4)), ("other", "muted", range(4, 15)))


@cached
def _grid() -> tuple[Floats, tuple[str, ...]]:
    """For each cell, the matching tree's chance over that of the likeliest other, and its hover text."""
    x, y = np.meshgrid(*[np.sqrt(_EDGES[1:] * _EDGES[:-1])] * 2)
    chances = four_taxon_trees(x, y).probabilities
    own, other = chances[..., 0], chances[..., 1:].max(axis=-1)
    tips = (
        f"x = {number(a)}, y = {number(b)}\nmatching tree: {number(p)}\nlikeliest other: {number(q)}"
        for a, b, p, q in zip(x.flat, y.flat, own.flat, other.flat, strict=True)
    )
    return own / other, tuple(tips)


def _map(x: float, y: float, edge: float) -> f.Figure:
    ratios, tips = _grid()
    across, threshold = np.geomspace(_LOW, 0.265, 200), anomaly_threshold()
    failing = [edge] * (edge > _LOW)
    return f.Figure(
        "map",
        f"The species tree {SPECIES_TREE[:-1]}",
        f.Axis("x, the deeper branch (coalescent units)", _LOW, _HIGH, log=True),
        f.Axis("y, the shallower branch", _LOW, _HIGH, log=True),
        [
            f.cells(_EDGES, _EDGES, ratios, _SCALE, tips),
            f.line(across, anomaly_boundary(across), _BLACK, width=3),
            f.segments(_LOW, _LOW, _HIGH, _HIGH, _BLACK, width=1.2, dash="dotted"),
            f.segments(_LOW, _LOW, failing, failing, _BLACK, width=6, alpha=0.6),
            f.text(
                [_LOW, threshold * 1.15, *[0.0085] * len(failing)],
                [0.35, threshold, *[0.0075] * len(failing)],
                ["anomaly zone", f"β = {number(threshold)}", *["parsimony fails"] * len(failing)],
                _BLACK,
                anchor="right",
            ),
            *marker(x, y),
        ],
        alt="When both branches are short, another gene tree is likelier than the one that matches the species tree.",
        scale=_SCALE,
        click=lambda at_x, at_y: {DEEP: clicked(DEEP, at_x), SHALLOW: clicked(SHALLOW, at_y)},
    )


def _bars(trees: FourTaxonTrees) -> f.Figure:
    chances, names = trees.probabilities, [newick[:-1] for newick in trees.newicks]
    layers = []
    for kind, color, places in _KINDS:
        rows, tips = np.array(places), [f"{names[i]}\nchance {number(chances[i], 4)}" for i in places]
        layers.append(f.boxes(0, rows - 0.38, chances[rows], rows + 0.38, color, kind, tips))
    return f.Figure(
        "chances",
        "The 15 gene trees",
        f.Axis("chance, exact", 0, min(round_up(1.03 * chances.max()), 1)),
        f.Axis("", len(names) - 0.4, -0.6, ticks=dict(enumerate(names))),
        [*layers, f.rule(x=chances[0])],
        alt=f"The likeliest is {names[chances.argmax()]}; the matching tree has a chance of {number(chances[0])}.",
    )


def draw(settings: Settings) -> Scene:
    x, y = settings[DEEP], settings[SHALLOW]
    trees, threshold = four_taxon_trees(x, y), anomaly_threshold()
    edge = parsimony_edge(caterpillar(1.0), BETA.key, settings[THETA], states_of(settings))
    facts = {
        "likelier": Fact(int(trees.anomalous)),
        "matching": Fact(100 * trees.probabilities[0], "%", "exact"),
        "other": Fact(100 * trees.probabilities[1:].max(), "%", "exact"),
        "threshold": Fact(threshold, how="exact"),
        "parsimony_edge": Fact(edge, how="exact"),
    }
    sentence = "Yes" if trees.anomalous else "No"
    sentence += ": the matching gene tree has {matching} and its best rival {other}. A vote of gene trees fails below "
    sentence += "β = {threshold} at any θ; parsimony on pooled sites "
    if math.isnan(edge):
        sentence += "has no such edge at this θ."
    else:
        sentence += f"fails below {{parsimony_edge}}, {'inside' if edge < threshold else 'beyond'} that zone."
    note = (
        "The anomaly zone is about the likeliest gene tree. Concatenation fails through the average of the sites over "
        "all gene trees, which depends on θ. The dotted diagonal has x = y = β, and its thick part is where parsimony "
        "fails on the six-taxon caterpillar."
    )
    return Scene(
        sentence,
        facts,
        [_map(x, y, edge), _bars(trees)],
        layout=["map map map chances chances"],
        notes=[note],
        hint="Click the map to move the ring.",
    )
