"""Where parsimony and likelihood converge on a wrong tree, over branch length and θ."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from iglass_core._support.cache import cached
from iglass_core._support.checks import Floats
from iglass_core.concatenation.anomaly import anomaly_threshold
from iglass_core.concatenation.ranking import rank_topologies
from iglass_core.concatenation.zones import ZoneMap, zone_map
from iglass_core.species_tree import SpeciesTree

from ...kit import figures as f
from ...kit.controls import Number, Settings
from ...kit.scene import Scene
from ...kit.sliders import THETA
from ...kit.text import Fact, number
from ...shapes.maps import marker
from .lab import BETA, METHOD_COLORS, SCALE, Run, Species, clicked, methods, standing, states_of, verdict

_THETAS = np.geomspace(THETA.low, THETA.high, 21)
_STRIPS = 8  # drawn between two rows of the map
_FACTORS = {BETA: np.geomspace(0.001, 1, 16), SCALE: np.geomspace(0.001, 100, 21)}
_LABELS = {BETA: "β (coalescent units)", SCALE: "scale (× each branch)"}


@cached
def parsimony_edge(base: SpeciesTree, factor: str, theta: float, states: int | None) -> float:
    """The value of the control keyed `factor` from which parsimony is right; NaN if the map has no such edge."""
    grid = next(grid for control, grid in _FACTORS.items() if control.key == factor)
    rough = next(zone_map(grid, [theta], states, base)).boundary("parsimony").item()
    if np.isnan(rough):
        return rough
    around = rough * np.geomspace(grid[0] / grid[1], grid[1] / grid[0], 17)
    return next(zone_map(around, [theta], states, base)).boundary("parsimony").item()


def _edges(centres: Floats) -> Floats:
    """The edges of cells round points on a logarithmic axis."""
    return np.concatenate([centres[:1], np.sqrt(centres[1:] * centres[:-1]), centres[-1:]])


def _smooth(zones: ZoneMap) -> ZoneMap:
    """The map with rows put in between its own. Each lead is over its row's slope, so the edge moves evenly."""
    thetas = np.geomspace(THETA.low, THETA.high, _STRIPS * (len(zones.thetas) - 1) + 1)

    def between(leads: Floats) -> Floats:
        slopes = np.abs(leads[:, 1] - leads[:, 0])
        columns = leads.T / np.where(slopes == 0, 1, slopes)
        return np.transpose([np.interp(np.log(thetas), np.log(zones.thetas), column) for column in columns])

    likelihood = None if zones.likelihood is None else between(zones.likelihood)
    return replace(zones, thetas=thetas, parsimony=between(zones.parsimony), likelihood=likelihood)


def _regions(zones: ZoneMap, method: str) -> list[f.Layer]:
    """Where a wrong tree wins, where trees tie, and what is still to come. A region ends where the lead is 0."""
    leads, betas, rows = getattr(zones, method), zones.betas, _edges(zones.thetas)
    before, after = leads[:, :-1], leads[:, 1:]
    turning = before * after < 0
    sides = np.tile(_edges(betas), (len(leads), 1))
    sides[:, 1:-1][turning] = (betas[:-1] + np.diff(betas) * before / np.where(turning, before - after, 1))[turning]

    def outlines(chosen: np.ndarray) -> tuple[Floats, Floats]:
        """One rectangle for each run of chosen cells in a row."""
        row, column = np.nonzero(np.diff(np.pad(chosen, ((0, 0), (1, 1)))))
        (x0, x1), y0, y1 = sides[row, column].reshape(-1, 2).T, rows[row[::2]], rows[row[::2] + 1]
        return np.stack([x0, x1, x1, x0, x0 * np.nan], axis=1), np.stack([y0, y0, y1, y1, y0 * np.nan], axis=1)

    return [
        f.area(*outlines(leads < 0), METHOD_COLORS[method], "a wrong tree wins", 0.3),
        f.area(*outlines(leads == 0), "edge", "a tie", 0.45),
        f.area(*outlines(np.isnan(leads)), "edge", alpha=0.15),
    ]


def _cells(zones: ZoneMap, method: str, name: str) -> f.Layer:
    """Clear boxes that hold the computed leads, for hovering and for exports."""
    leads, x, y = getattr(zones, method), _edges(zones.betas), _edges(zones.thetas)
    row, column = np.nonzero(np.isfinite(leads))
    tips = [
        f"{name} = {beta:.3g}, θ = {theta:.3g}\nthe true tree's lead: {lead:.3g} a site"
        for beta, theta, lead in np.transpose([zones.betas[column], zones.thetas[row], leads[row, column]]).tolist()
    ]
    boxes = f.boxes(x[column], y[row], x[column + 1], y[row + 1], "paper", tips=tips, alpha=0)
    return replace(boxes, values=leads[row, column])


def _map(zones: ZoneMap, smooth: ZoneMap, method: str, factor: Number, here: tuple[float, float]) -> f.Figure:
    low, high = zones.betas[[0, -1]].tolist()
    anomaly = [anomaly_threshold()] * (factor is BETA)
    others = [other for other in ("likelihood", "parsimony") if other != method and getattr(zones, other) is not None]
    return f.Figure(
        method,
        f"Concatenated {method}",
        f.Axis(_LABELS[factor], low, high, log=True),
        f.Axis("θ", THETA.low, THETA.high, log=True),
        [
            _cells(zones, method, factor.label),
            *_regions(smooth, method),
            *(f.line(smooth.boundary(m), smooth.thetas, METHOD_COLORS[m], f"{m}'s edge", width=1.5) for m in others),
            f.line(smooth.boundary(method), smooth.thetas, METHOD_COLORS[method], width=3.5),
            f.rule(x=anomaly),
            f.text(anomaly, THETA.high, ["← anomaly zone"] * len(anomaly), anchor="below left"),
            *marker(min(max(here[0], low), high), here[1]),
        ],
        alt=f"A map over branch length and θ, shaded where {method} prefers a wrong tree.",
        click=lambda x, y: {factor: clicked(factor, x), THETA: clicked(THETA, y)},
    )


def draw(settings: Settings) -> Iterator[Scene]:
    species, theta, states = Species.of(settings), settings[THETA], states_of(settings)
    base, factor, judges = species.base, species.factor, methods(states)
    rows, edge = rank_topologies(species.tree, theta, states), parsimony_edge(base, factor.key, theta, states)
    here = settings[factor], theta
    facts: dict[str, Fact | str] = {
        **{f"{method}_verdict": verdict(rows, method) for method in judges},
        **{f"{method}_rank": Fact(standing(rows, method)[0], how="exact") for method in judges},
        "parsimony_edge": Fact(edge, how="exact"),
        "anomaly": Fact(anomaly_threshold(), how="exact"),
    }
    opening = "At the sliders, " + " and ".join(f"{method} {{{method}_verdict}}" for method in judges) + "."
    if states and facts["likelihood_verdict"] == facts["parsimony_verdict"]:
        opening = "At the sliders, likelihood {likelihood_verdict}, like parsimony."
    notes = ["Where a map is clear, the true tree wins.", species.note]
    if factor is BETA:
        notes[0] += (
            f" Left of β = {number(anomaly_threshold())}, four taxa with these branches are in the anomaly zone. "
            "There the likeliest gene tree is wrong, at any θ; concatenation pools sites, and its zone depends on θ."
        )
    run = settings.remember(
        "zone", (base, factor, states), lambda: Run(zone_map(_FACTORS[factor], _THETAS, states, base))
    )
    scene = None
    for zones in run:
        if scene and 0 < zones.progress == scene.progress:  # no cell has been finished since
            yield scene
            continue
        edges, smooth = {"parsimony": edge}, _smooth(zones)
        if states:
            edges["likelihood"] = np.interp(np.log(theta), np.log(smooth.thetas), smooth.boundary("likelihood")).item()
            facts = {**facts, "likelihood_edge": Fact(edges["likelihood"], how="approximate", digits=2)}
        found = [f"{m} fails below {factor.label.lower()} = {{{m}_edge}}" for m in judges if np.isfinite(edges[m])]
        scene = Scene(
            f"{opening} At this θ, {', and '.join(found)}." if found else opening,
            facts,
            [_map(zones, smooth, method, factor, here) for method in judges],
            notes=notes,
            hint="Click a map to move the ring.",
            progress=zones.progress if zones.progress < 1 else None,
        )
        yield scene
