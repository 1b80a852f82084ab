"""The distribution of the overshoot V, and why the paper's approximation to it is close."""

import numpy as np

from iglass_core import SpeciesPair, lineage_pmf
from iglass_core._support.cache import cached
from iglass_core._support.checks import Floats

from ..kit import figures as f
from ..kit.controls import Settings, Switch
from ..kit.scene import Question, Scene
from ..kit.sliders import LOCI, N_A, N_B, TAU, round_up
from ..kit.text import Fact, number
from ..kit.units import SIZE_A, SIZE_B, TIME_CONTROLS, Units, species_pair

FAMILY = Switch("family", "The eight curves of Figure 3")
_FIGURE_3 = ((1, 1), (1, 2), (2, 2), (2, 3), (3, 3), (3, 5), (5, 5), (5, 7))


def _chance_axis() -> f.Axis:
    return f.Axis("P(V ≥ v)", 0, 1.02)


@cached
def _counts(n: int, end: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Times up to `end`, and at each the 2.5% point, the mean and the 97.5% point of the lineages left of n."""
    times = end * np.linspace(0, 1, 160) ** 2
    pmf = lineage_pmf(n, times)
    low, high = (1.0 + (pmf.cumsum(axis=1) < share).sum(axis=1) for share in (0.025, 0.975))
    return times, low, pmf @ np.arange(1, n + 1), high


def _sides(settings: Settings) -> list[tuple[str, int, float]]:
    return [("A", settings[N_A], settings[SIZE_A]), ("B", settings[N_B], settings[SIZE_B])]


def _lineages(side: str, n: int, size: float, tau: float, units: Units) -> f.Figure:
    end = next(end for end in (0.5, 2.0, 5.0, 12.0) if tau < 0.9 * end)
    times, low, mean, high = _counts(n, end / size)
    times, color = times * size * units.factor, side.lower()
    marks = [k for k in ((1, 2, 3, 4, 5, 6) if n <= 6 else (1, 2, 5, 10, 20, 50, 100)) if k <= max(n, 2)]
    return f.Figure(
        f"lineages_{color}",
        f"Lineages left in {side}",
        f.Axis(units.label("time"), 0, end * units.factor),
        f.Axis("lineages", 0.85, 1.15 * max(n, 2), log=True, ticks={k: str(k) for k in marks}),
        [
            f.band(
                np.repeat(times, 2)[1:], np.repeat(low, 2)[:-1], np.repeat(high, 2)[:-1], color, "true count, 95%", 0.25
            ),
            f.line(times, mean, color, "its mean", dash="dashed"),
            f.rule(x=tau * units.factor),
            f.text(tau * units.factor, np.inf, ["τ"], anchor="below right", size=16),
        ],
        alt=f"The {n} lineages of {side} fall towards one; the true count spreads around the smooth mean.",
    )


def _family(units: Units) -> Scene:
    v, layers = np.geomspace(0.002, 6, 160), []
    pairs = [SpeciesPair(a, b) for a, b in _FIGURE_3]
    for method in ("exact", "approximate"):
        layers += [f.line(v * units.factor, pair.survival(v, 0, method), method, method) for pair in pairs]
    heights = np.linspace(0.3, 0.86, len(pairs))  # each name sits on its curve
    places = [np.interp(-y, -pair.survival(v, 0), v) * units.factor for pair, y in zip(pairs, heights, strict=True)]
    layers += [
        f.points(places, heights, "paper", size=36, tips=[f"{a} and {b} lineages" for a, b in _FIGURE_3]),
        f.text(places, heights, [f"{a}, {b}" for a, b in _FIGURE_3]),
    ]
    figure = f.Figure(
        "family",
        "One locus, by the lineages of A and B that reach the split",
        f.Axis(units.label("overshoot v"), v[0] * units.factor, v[-1] * units.factor, log=True),
        _chance_axis(),
        layers,
        alt="Eight falling curves. More lineages fall sooner; each approximate curve is just below the exact one.",
    )
    facts = {
        "one": units.fact(pairs[0].mean_overshoot(0), "exact"),
        "many": units.fact(pairs[-1].mean_overshoot(0), "exact", named=False),
    }
    sentence = (
        "With one lineage a species at the split, the approximation is exact and the mean overshoot is {one}; "
        "with five and seven lineages it falls to {many}."
    )
    return Scene(sentence, facts, [figure], notes=[units.note])


def draw(settings: Settings) -> Scene:
    units = Units.of(settings)
    if settings[FAMILY]:
        return _family(units)
    pair, tau = species_pair(settings), settings[TAU]
    bias, rough = pair.mean_overshoot(tau), pair.mean_overshoot(tau, "approximate")
    v = np.linspace(0, round_up(5 * bias), 160)
    exact, approximate = pair.survival(v, tau), pair.survival(v, tau, "approximate")
    x, gap = v * units.factor, (approximate - exact).round(13)
    overshoot = f.Axis(units.label("overshoot v"), 0, x[-1])
    survival = f.Figure(
        "survival",
        "The chance that GLASS overshoots by more than v",
        overshoot,
        _chance_axis(),
        [
            f.line(x, exact, "exact", "exact", width=3),
            f.line(x, approximate, "approximate", "approximate", width=3),
            f.band(x, 0, exact, "exact", f"area = bias = {number(bias * units.factor)}"),
        ],
        alt="The exact and approximate curves fall from 1 towards 0. The area under the exact curve is the bias.",
    )
    difference = f.Figure(
        "difference",
        "Approximate minus exact",
        overshoot,
        f.Axis("chance"),
        [f.rule("edge", y=0, dash="solid"), f.line(x, gap, "ink", width=2)],
        alt=f"The two curves differ by at most {number(np.abs(gap).max())}.",
    )
    facts = {
        "bias": units.fact(bias, "exact"),
        "approximate": units.fact(rough, "approximate", named=False),
        "shortfall": Fact(round(100 * (1 - rough / bias), 8), "%", digits=2),
        "ceiling": units.fact(1 / settings[LOCI], "exact"),
    }
    return Scene(
        "On average GLASS dates the split {bias} too old. The paper's approximation gives {approximate}"
        + (", which is {shortfall} less." if rough < bias * (1 - 1e-9) else " too."),
        facts,
        [survival, difference, *(_lineages(*side, tau, units) for side in _sides(settings))],
        layout=["survival survival survival lineages_a lineages_a"] * 3
        + ["survival survival survival lineages_b lineages_b"]
        + ["difference difference difference lineages_b lineages_b"] * 2,
        notes=[units.note],
    )


def draw_lineages(settings: Settings) -> Scene:
    units, tau, facts = Units.of(settings), settings[TAU], {}
    for side, n, size in _sides(settings):
        pmf = lineage_pmf(n, tau / size)
        facts[f"left_{side.lower()}"] = Fact(float(pmf @ np.arange(1, n + 1)), how="exact")
        facts[f"single_{side.lower()}"] = Fact(round(100 * pmf[0], 10), "%", "exact")
    return Scene(
        "At τ, on average {left_a} are left in A and {left_b} in B. The chance that A is down to one is {single_a}.",
        facts,
        [_lineages(*side, tau, units) for side in _sides(settings)],
        notes=[units.note],
    )


QUESTIONS = (
    Question(
        "survival", "Overshoot", "How far does GLASS overshoot the split?", draw, "survival", (FAMILY, *TIME_CONTROLS)
    ),
    Question("lineages", "Lineages", "How many lineages reach the split?", draw_lineages, "lineages", TIME_CONTROLS),
)
