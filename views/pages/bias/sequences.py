"""Where GLASS breaks: coalescence times that are estimated from sequences."""

from collections.abc import Iterator

import numpy as np

from iglass_core import SpeciesPair
from iglass_core.two_species.grids import mean_overshoots
from iglass_core.two_species.sequences import MAX_SITES, SequenceBias, sequence_bias

from ...kit import figures as f
from ...kit.controls import Count, Settings
from ...kit.scene import Question, Scene
from ...kit.sliders import LOCI, N_A, N_B, SEED, TAU, THETA, whole_stops
from ...kit.text import Fact, counted, number
from ...kit.units import TIME_CONTROLS, Units, species_pair
from .consistency import LOCUS_COUNTS, pick_loci

SITES = Count("sites", "Sites a locus", 500, 20, MAX_SITES, whole_stops(20, MAX_SITES))


def _figures(found: SequenceBias, true_trees: f.Layer, here: int, tau: float, units: Units) -> list[f.Figure]:
    k, loci = units.factor, found.loci
    across = f.Axis("loci", 0.85, 1.2 * LOCI.high, log=True)
    layers = [f.rule("ink", y=0, dash="solid"), f.rule("muted", y=-tau * k), true_trees]
    for name, color, bias, error in (
        ("GLASS", "glass", found.glass, found.glass_error),
        ("iGLASS", "exact", found.iglass, found.iglass_error),
    ):
        count = len(loci) if found.simulated else 0
        low, high = ((bias + sign * 2 * error)[:count] * k for sign in (-1, 1))
        layers += [
            f.band(loci[:count], low, high, color, "±2 standard errors" if color == "glass" else "", 0.25),
            f.line(loci, bias * k, color, name, width=3),
        ]
    layers += [
        f.points(loci[here], [found.glass[here] * k, found.iglass[here] * k], "ink", marker="ring", size=13),
        f.text(1, -tau * k, ["collapsed to 0"], "muted", anchor="above right"),
    ]
    chances = [
        f.line(loci, 100 * found.zero, "accent", "the GLASS time is 0", width=3),
        f.line(loci, 100 * found.undated, "b", "every locus is saturated", width=3),
        f.rule(x=loci[here]),
    ]
    return [
        f.Figure(
            "bias",
            "The bias with estimated times",
            across,
            f.Axis(units.label("bias")),
            layers,
            click=pick_loci,
            alt="The bias falls as loci are added, crosses zero, and heads for −τ, where every estimate is 0.",
        ),
        f.Figure(
            "failures",
            "How often there is no useful date",
            across,
            f.Axis("chance (%)", -2, 102),
            chances,
            click=pick_loci,
            alt="With more loci it is likelier that some locus shows no difference, which makes the GLASS time 0.",
        ),
    ]


def _verdict(glass: float, iglass: float) -> str:
    if np.isnan(glass):
        return "With {loci}, every simulated locus was saturated, so there is no date."
    regime = "overshoots: its bias is {glass_bias}" if glass > 0 else "falls short: its bias is {glass_bias}"
    if np.isclose(glass, iglass, rtol=1e-3, atol=1e-12):
        effect = "iGLASS changes next to nothing"
    else:
        effect = "iGLASS helps" if abs(iglass) < abs(glass) else "iGLASS harms"
    return f"With {{loci}} GLASS {regime}. {effect} here, with a bias of {{iglass_bias}}."


def _scene(found: SequenceBias, pair: SpeciesPair, settings: Settings, units: Units) -> Scene:
    tau, k, how = settings[TAU], units.factor, "simulated" if found.simulated else "exact"
    here = int(np.searchsorted(found.loci, pair.loci, "right")) - 1
    grid = ((tau,), LOCUS_COUNTS, (settings[N_A],), (settings[N_B],))
    overshoots = mean_overshoots(grid, pair.size_a, pair.size_b, "exact").ravel()
    true_trees = f.line(LOCUS_COUNTS, overshoots * k, "glass", "GLASS on true trees", dash="dotted", width=2)
    facts: dict[str, Fact | str] = {
        "loci": counted(found.loci[here], "locus", "loci"),
        "glass_bias": units.fact(found.glass[here], how),
        "iglass_bias": units.fact(found.iglass[here], how, named=False),
        "zero": Fact(100 * found.zero[here], "%", how),
        "saturated": Fact(round(100 * found.saturated, 8), "%", how),
    }
    notes = [f"Saturated loci, which are left out: {facts['saturated']}. {units.note}"]
    if found.loci[here] < pair.loci:
        facts["loci"] = f"{facts['loci']} (the most simulated)"
    if found.simulated:
        errors = " and ".join(number(error[here] * k, 2) for error in (found.glass_error, found.iglass_error))
        notes[0] = f"From {found.simulated:,} simulated loci; the standard errors are {errors}. {notes[0]}"
    return Scene(
        _verdict(found.glass[here], found.iglass[here]),
        facts,
        _figures(found, true_trees, here, tau, units),
        layout=["bias bias bias failures failures"],
        notes=notes,
        progress=found.progress if found.progress < 1 else None,
    )


def draw(settings: Settings) -> Iterator[Scene]:
    pair, units = species_pair(settings), Units.of(settings)
    seed = 1 if pair.n_a == pair.n_b == 1 else settings[SEED]
    for found in sequence_bias(pair, settings[TAU], settings[THETA], settings[SITES], [*LOCUS_COUNTS, pair.loci], seed):
        yield _scene(found, pair, settings, units)


QUESTION = Question(
    "sequences",
    "Estimated gene trees",
    "What if the gene trees are estimated from sequences?",
    draw,
    "sequences",
    (SITES, SEED, *TIME_CONTROLS),
    {TAU: 1.0, LOCI: 10, N_A: 1, N_B: 1},
)
