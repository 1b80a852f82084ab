"""Where parsimony and likelihood converge on a wrong tree, over branch length and θ."""

from collections.abc import Iterator

import numpy as np

from iglass_core.cache import cached
from iglass_core.checks import Floats
from iglass_core.concatenation.anomaly import anomaly_threshold
from iglass_core.concatenation.ranking import rank_topologies
from iglass_core.concatenation.zones import ZoneMap, zone_map
from iglass_core.species_tree import SpeciesTree

from ... import figures as f
from ...controls import Number, Settings
from ...maps import marker
from ...scene import Scene
from ...sliders import THETA
from ...text import Fact, number
from .lab import BETA, METHOD_COLORS, SCALE, Run, Species, clicked, methods, standing, states_of, verdict

_THETAS = np.geomspace(THETA.low, THETA.high, 21)
_ROWS = np.geomspace(THETA.low, THETA.high, 41)  # the same, with the edges between them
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


def _cells(zones: ZoneMap, method: str, name: str) -> list[f.Layer]:
    """A box a cell. Where the lead changes sign between two cells, their shared side is where it is 0."""
    leads, betas = getattr(zones, method), zones.betas
    before, after = leads[:, :-1], leads[:, 1:]
    turning = before * after < 0
    zero = betas[:-1] + np.diff(betas) * before / np.where(turning, before - after, 1)
    inner = np.where(turning, zero, np.sqrt(betas[:-1] * betas[1:]))
    sides = np.pad(inner, ((0, 0), (1, 1)), constant_values=((0, 0), (betas[0], betas[-1])))
    rows = np.pad(_ROWS[1::2], 1, constant_values=(_ROWS[0], _ROWS[-1]))[:, None]
    corners = np.broadcast_arrays(sides[:, :-1], rows[:-1], sides[:, 1:], rows[1:])

    def outlines(chosen: np.ndarray) -> tuple[Floats, Floats]:
        """One rectangle for each run of chosen cells in a row."""
        padded = np.pad(chosen, ((0, 0), (1, 1)))
        first, last = chosen & ~padded[:, :-2], chosen & ~padded[:, 2:]
        x0, y0, x1, y1 = corners[0][first], corners[1][first], corners[2][last], corners[3][last]
        return np.stack([x0, x1, x1, x0, x0 * np.nan], axis=1), np.stack([y0, y0, y1, y1, y0 * np.nan], axis=1)

    known = np.isfinite(leads)
    tips = [
        f"{name} = {betas[column]:.3g}, θ = {zones.thetas[row]:.3g}\nthe true tree's lead: {lead:.3g} a site"
        for row, column, lead in zip(*np.nonzero(known), leads[known].tolist(), strict=True)
    ]
    x0, y0, x1, y1 = (corner[known] for corner in corners)
    return [
        f.boxes(x0, y0, x1, y1, "paper", tips=tips, alpha=0),
        f.area(*outlines(leads < 0), METHOD_COLORS[method], "a wrong tree wins", 0.3),
        f.area(*outlines(leads == 0), "edge", "a tie", 0.45),
        f.area(*outlines(~known), "edge", alpha=0.15),
    ]


def _map(zones: ZoneMap, method: str, factor: Number, here: tuple[float, float]) -> f.Figure:
    low, high = zones.betas[[0, -1]].tolist()
    anomaly = [anomaly_threshold()] * (factor is BETA)
    others = [other for other in ("likelihood", "parsimony") if other != method and getattr(zones, other) is not None]
    return f.Figure(
        method,
        f"Concatenated {method}",
        f.Axis(_LABELS[factor], low, high, log=True),
        f.Axis("θ", THETA.low, THETA.high, log=True),
        [
            *_cells(zones, method, factor.label),
            *(f.line(zones.boundary(m), zones.thetas, METHOD_COLORS[m], f"{m}'s edge", width=1.5) for m in others),
            f.line(zones.boundary(method), zones.thetas, METHOD_COLORS[method], width=3.5),
            f.rule(x=anomaly),
            f.text(anomaly, THETA.high, ["← anomaly zone"] * len(anomaly), anchor="below left"),
            *marker(min(max(here[0], low), high), here[1]),
        ],
        alt=f"A map over branch length and θ, shaded where {method} prefers a wrong tree, as it can for short branches.",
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
    opening = "At the ring, " + " and ".join(f"{method} {{{method}_verdict}}" for method in judges) + "."
    notes = ["Click a map to move the ring. Where it is clear, the true tree wins.", species.note]
    if factor is BETA:
        notes[0] += (
            f" Left of β = {number(anomaly_threshold())}, four taxa with these branches are in the anomaly zone. There the "
            "likeliest gene tree is wrong, at any θ; concatenation pools sites, and its zone depends on θ."
        )
    run = settings.remember(
        "zone", (base, factor, states), lambda: Run(zone_map(_FACTORS[factor], _THETAS, states, base))
    )
    parsimony = None
    for zones in run:
        edges = {"parsimony": edge}
        if states:
            edges["likelihood"] = np.interp(np.log(theta), np.log(_THETAS), zones.boundary("likelihood")).item()
            facts = {**facts, "likelihood_edge": Fact(edges["likelihood"], how="approximate", digits=2)}
        found = [f"{m} fails below {factor.label.lower()} = {{{m}_edge}}" for m in judges if np.isfinite(edges[m])]
        if parsimony is None or not states or np.isnan(zones.likelihood).all() or zones.progress == 1:  # type: ignore[arg-type]
            parsimony = _map(zones, "parsimony", factor, here)
        yield Scene(
            f"{opening} At this θ, {', and '.join(found)}." if found else opening,
            facts,
            [_map(zones, "likelihood", factor, here), parsimony] if states else [parsimony],
            notes=notes,
            progress=zones.progress if zones.progress < 1 else None,
        )
