"""The sampling distributions of the three estimators."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from iglass_core import SpeciesPair
from iglass_core._support.checks import Floats

from ...kit import figures as f
from ...kit.controls import Button, Settings, Switch
from ...kit.scene import Question, Scene, Table
from ...kit.sliders import LOCI, N_A, N_B, SEED, TAU
from ...kit.text import Fact, number
from ...kit.units import TIME_CONTROLS, Units, species_pair
from .names import NAMES

SIMULATED: Switch = Switch("simulate", "Show the simulation", when=lambda settings: settings[SIMULATED])
SIMULATE = Button(
    "run", "Simulate studies", lambda s: {SIMULATED: True, SEED: (s[SEED] + s[SIMULATED]) % (SEED.high + 1)}
)
_LINEAGES_A_PIECE = 3_000_000
_PIECES = 40


def _histogram(estimates: Floats, edges: Floats, color: str, k: float, label: str) -> f.Layer:
    counts, _ = np.histogram(estimates[estimates > 0], edges)
    filled = np.flatnonzero(counts)
    heights = counts[filled] / (edges[1] - edges[0]) / len(estimates) / k
    tips = [f"{label}: {count:,} studies" for count in counts[filled]]
    return f.boxes(edges[filled] * k, 0, edges[filled + 1] * k, heights, color, label, tips, 0.3)


def _figure(pair: SpeciesPair, tau: float, zeros: dict[str, float], glass: Floats, units: Units) -> f.Figure:
    k, bias = units.factor, pair.mean_overshoot(tau)
    end, layers, bars = tau + 4 * bias, [], []
    starts = {name: tau if name == "glass" else pair.estimate(tau, name) for name in NAMES}
    for name, start in starts.items():
        edges = np.linspace(start, end, 161)
        density = -np.diff(pair.estimate_survival(edges, tau, name)) / np.diff(edges)
        x = np.append(start, (edges[1:] + edges[:-1]) / 2)
        layers.append(f.line(np.append(start, x) * k, np.r_[0, density[0], density] / k, name, NAMES[name], width=3))
        if name != "approximate":
            estimates = glass if name == "glass" else pair.estimate(glass)
            bins = np.linspace(start, end, 41 if len(glass) > 2000 else 13)
            bars.append(_histogram(estimates, bins, name, k, f"simulated {NAMES[name]}"))
    # The chance of exactly 0 is a bar to the left of 0, with that area.
    start = min(starts.values())
    width, shown = (end - start) / 10, [name for name, chance in zeros.items() if chance > 0]
    right = -width * np.arange(len(shown)) * k
    heights, chances = [zeros[name] / width / k for name in shown], [f"{number(100 * zeros[n], 2)}%" for n in shown]
    tips = [f"{NAMES[name]} is exactly 0 with chance {chance}" for name, chance in zip(shown, chances, strict=True)]
    low = (-len(shown) * width if shown else start) - width / 2
    return f.Figure(
        "distributions",
        "Where the estimates fall",
        f.Axis(units.label("estimate"), low * k, end * k),
        f.Axis("density", 0, 1.18 * max([*heights, *(layer.along("y").max() for layer in layers)])),
        [
            *bars,
            f.boxes(right - width * k, 0, right, heights, shown, "exactly 0 (area = chance)", tips, 0.75),
            f.text(right - width * k / 2, heights, chances, shown, anchor="above"),
            *layers,
            f.rule(x=tau * k),
            f.text(tau * k, np.inf, ["true τ"], anchor="below right", size=15),
        ],
        alt="GLASS always lies above the true time. The two iGLASS curves straddle it.",
    )


def _scene(pair: SpeciesPair, tau: float, glass: Floats, units: Units) -> Scene:
    errors = {name: pair.error(tau, name) for name in NAMES}
    listed = {NAMES[name]: error for name, error in errors.items()}
    if pair.n_a == pair.n_b == 1:
        listed["GLASS − 1/L, not cut off at 0"] = pair.error(tau, "untruncated")
    k = units.factor
    rows: list[list[str | float]] = [
        [name, round(float(e.bias) * pair.loci, 10) / pair.loci * k, e.variance * k**2, e.mse * k**2, e.zero, "exact"]
        for name, e in listed.items()
    ]
    if len(glass) > 1:
        missed = (pair.estimate(glass) - tau) * k
        how = f"simulated, {len(glass):,} studies"
        rows.append(["iGLASS", missed.mean(), missed.var(), np.mean(missed**2), np.mean(missed == -tau * k), how])
    header = ["estimator", "bias", "variance", "MSE", "chance of 0", "values are"]
    facts = {
        "glass_bias": units.fact(errors["glass"].bias, "exact"),
        "iglass_bias": Fact(float(rows[1][1]), how="exact"),
        "mse_ratio": Fact(100 * errors["exact"].mse / errors["glass"].mse, "%", "exact"),
        "zero": Fact(100 * errors["exact"].zero, "%", "exact"),
    }
    return Scene(
        "GLASS has a bias of {glass_bias}. iGLASS leaves {iglass_bias}, and its MSE is {mse_ratio} of GLASS's.",
        facts,
        [_figure(pair, tau, {name: float(error.zero) for name, error in errors.items()}, glass, units)],
        tables=[Table("errors", f"Errors, in {units.name} (squared for variance and MSE)", header, rows)],
        layout=["distributions", "errors"],
        notes=[units.note],
    )


def draw(settings: Settings) -> Iterator[Scene]:
    pair, tau, units, glass = species_pair(settings), settings[TAU], Units.of(settings), np.empty(0)
    if settings[SIMULATED]:
        rng = np.random.default_rng(settings[SEED])
        step = min(max(_LINEAGES_A_PIECE // (pair.loci * (settings[N_A] + settings[N_B] + 6)), 1), 20_000)
        pieces = min(20_000 // step, _PIECES)
        for piece in range(pieces):
            if piece:
                yield replace(_scene(pair, tau, glass, units), progress=piece / pieces)
            glass = np.append(glass, pair.simulate(tau, step, rng))
    yield _scene(pair, tau, glass, units)


QUESTION = Question(
    "distributions",
    "Distributions",
    "How wrong is GLASS, and does iGLASS help?",
    draw,
    "distributions",
    (SIMULATE, SIMULATED, SEED, *TIME_CONTROLS),
    {TAU: 0.1, LOCI: 2, N_A: 2, N_B: 2},
)
