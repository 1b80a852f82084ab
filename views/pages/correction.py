"""iGLASS: a GLASS time, read backwards through g."""

import numpy as np

from ..kit import figures as f
from ..kit.controls import Number, Settings
from ..kit.scene import Question, Scene, Table
from ..kit.sliders import LOCI, N_A, N_B, TAU, THETA, round_up
from ..kit.text import Fact, number
from ..kit.units import TIME_CONTROLS, Units, species_pair

GLASS = Number("glass", "GLASS time", 1.2, 0, 100, hint="coalescent units")


def draw(settings: Settings) -> Scene:
    units, pair, tau, glass = Units.of(settings), species_pair(settings), settings[TAU], settings[GLASS]
    k, ceiling = units.factor, 1 / pair.loci
    estimate, rough, (low, high) = pair.estimate(glass), pair.estimate(glass, "approximate"), pair.interval(glass)
    floor, bias = pair.mean_overshoot([0, tau])

    end = round_up(1.2 * max(glass, tau + bias, 2 * floor))
    times = end * np.linspace(0, 1, 120) ** 2
    exact, approximate = (times + pair.mean_overshoot(times, method) for method in ("exact", "approximate"))
    cramped = bool(estimate < 0.2 * end)  # no room for a label to the left of the curve
    inversion = f.Figure(
        "inversion",
        "The mean GLASS time, g(τ)",
        f.Axis(units.label("true time τ"), 0, end * k),
        f.Axis(units.label("GLASS time"), 0, end * k),
        [
            f.line(times * k, exact * k, "exact", "exact", width=3),
            f.line(times * k, approximate * k, "approximate", "approximate", width=3),
            f.line([0, end * k], [0, end * k], "muted", "no bias", width=1.5, dash="dotted"),
            f.band([0, np.inf], 0, floor * k, "glass", "estimate is 0"),
            f.band([low * k, high * k], 0, 0.02 * end * k, "accent", "95% interval", 0.7),
            f.line([0, estimate * k, estimate * k], [glass * k, glass * k, 0], "accent", width=2),
            f.points(estimate * k, glass * k, "accent", size=12),
            f.points(tau * k, (tau + bias) * k, "ink", marker="ring", size=12, width=2),
            f.text(tau * k, (tau + bias) * k, [" τ"], anchor="below right", size=16),
            f.rule("accent", y=[glass * k] * cramped, width=1),
            *(
                f.text(x, [glass * k] * here, [f"GLASS {number(glass * k)}"] * here, "accent", anchor=anchor, size=16)
                for x, anchor, here in ((0, "above right", not cramped), (end * k, "above left", cramped))
            ),
            *(
                f.text(
                    estimate * k,
                    [0.02 * end * k] * roomy,
                    [f"iGLASS {number(estimate * k)}"] * roomy,
                    "accent",
                    anchor=anchor,
                    size=16,
                )
                for anchor, roomy in (("above right", estimate < 0.55 * end), ("above left", estimate >= 0.55 * end))
            ),
        ],
        alt="g rises above the diagonal. A line runs from the GLASS time across to g and down to the iGLASS time.",
        click=lambda _, y: {GLASS: float(f"{min(max(y / k, GLASS.low), GLASS.high):.3g}")},
    )

    times = (5 if tau < 4.5 else 11) * np.linspace(0, 1, 120) ** 2
    overshoot = f.Figure(
        "overshoot",
        "The bias of GLASS, E[V]",
        f.Axis(units.label("true time τ"), 0, times[-1] * k),
        f.Axis(units.label("E[V]"), 0, 1.14 * ceiling * k),
        [
            f.line(times * k, pair.mean_overshoot(times) * k, "exact", "exact", width=3),
            f.line(times * k, pair.mean_overshoot(times, "approximate") * k, "approximate", "approximate", width=3),
            f.rule("muted", y=ceiling * k),
            f.text(0, ceiling * k, ["ceiling 1/L"], "muted", anchor="above right"),
            f.points(tau * k, bias * k, "ink", marker="ring", size=12, width=2),
        ],
        alt=f"The bias rises with τ from {number(floor * k)} towards its ceiling of {number(ceiling * k)}.",
    )

    digits = int(np.clip(3 + np.log10(max(glass, floor) / max(glass - estimate, floor)), 3, 12))
    factors = {units.name: k, "substitutions per site": settings[THETA] / 2}
    listed = {"GLASS": [glass], "iGLASS, exact": [estimate], "iGLASS, approximate": [rough]}
    listed["95% interval, exact"] = [low, high]
    rows = [
        [unit, *(" to ".join(number(time * factor, digits) for time in times) for times in listed.values())]
        for unit, factor in factors.items()
    ]
    facts = {
        "glass": units.fact(glass, digits=12),
        "estimate": units.fact(estimate, "exact", digits, named=False),
        "approximate": units.fact(rough, "approximate", digits, named=False),
        "low": units.fact(low, digits=digits, named=False),
        "high": units.fact(high, "exact", digits, named=False),
        "floor": units.fact(floor, "exact", named=False),
        "substitutions": Fact(estimate * settings[THETA] / 2, "substitutions per site", "exact", digits),
    }
    sentence = "A GLASS time of {glass} corrects to {estimate}, with a 95% interval from {low} to {high}."
    if estimate == 0:
        sentence += " Even τ = 0 gives a mean GLASS time of {floor}."
    return Scene(
        sentence,
        facts,
        [inversion, overshoot],
        tables=[Table("times", f"The times, at θ = {number(settings[THETA], 6)}", ["unit", *listed], rows)],
        layout=["inversion overshoot", "times times"],
        notes=[units.note],
        hint="Click the left figure to choose a GLASS time.",
    )


QUESTIONS = (
    Question(
        "correction",
        "Correction",
        "What split time does a GLASS time point to?",
        draw,
        "correction",
        (GLASS, *TIME_CONTROLS),
        {LOCI: 1, N_A: 2, N_B: 2},
    ),
)
