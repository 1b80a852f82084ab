"""The errors against the number of loci."""

import numpy as np

from iglass_core import Error
from iglass_core._support.checks import Floats
from iglass_core.two_species.grids import errors

from ...kit import figures as f
from ...kit.controls import Changes, Settings
from ...kit.scene import Question, Scene
from ...kit.sliders import LOCI, N_A, N_B, TAU
from ...kit.text import Fact, counted
from ...kit.units import TIME_CONTROLS, Units, species_pair
from .names import NAMES

LOCUS_COUNTS = (1, 2, 3, 5, 7, 10, 20, 50, 100, 200, 500, 1000, 3000, 10_000, 30_000, 100_000)


def pick_loci(loci: float, _: float) -> Changes:
    """A click on an axis of loci."""
    return {LOCI: int(min(max(round(float(f"{loci:.2g}")), LOCI.low), LOCI.high))}


def draw(settings: Settings) -> Scene:
    units, pair, tau = Units.of(settings), species_pair(settings), settings[TAU]
    study = (settings[N_A], settings[N_B], pair.size_a, pair.size_b)
    curves = {name: errors((tau,), LOCUS_COUNTS, *study, name) for name in NAMES}
    here = {name: pair.error(tau, name) for name in ("glass", "exact")}
    loci, k = np.array(LOCUS_COUNTS), units.factor
    floor = curves["glass"].bias.min() * k / 100

    def figure(name: str, title: str, quantity: str, bound: float, label: str) -> f.Figure:
        def size(error: Error) -> Floats:
            return np.maximum(np.abs(getattr(error, name)) ** (0.5 if name == "mse" else 1) * k, floor / 1000)

        return f.Figure(
            name,
            title,
            f.Axis("loci", 0.85, 1.2 * LOCI.high, log=True),
            f.Axis(units.label(quantity), floor, 3 * k, log=True),
            [
                *(f.line(loci, size(error)[0], key, NAMES[key], width=3) for key, error in curves.items()),
                f.line(loci, bound * k / loci, "ink", label, dash="dotted", width=2),
                f.points(pair.loci, [size(error) for error in here.values()], "ink", marker="ring", size=13),
            ],
            alt="All three errors fall as loci are added, and stay under the dotted bound.",
            click=pick_loci,
        )

    facts: dict[str, Fact | str] = {
        "loci": counted(pair.loci, "locus", "loci"),
        "glass_error": units.fact(here["glass"].mse ** 0.5, "exact"),
        "iglass_error": units.fact(here["exact"].mse ** 0.5, "exact", named=False),
        "glass_bias": units.fact(here["glass"].bias, "exact"),
        "bound": Fact(k / pair.loci, how="exact"),
    }
    return Scene(
        "Yes, about as 1/L. With {loci} GLASS misses by {glass_error} and iGLASS by {iglass_error}, in root MSE.",
        facts,
        [
            figure("bias", "The size of the bias", "|bias|", 1, "bound 1/L"),
            figure("mse", "The typical error", "root MSE", 2**0.5, "bound √2/L"),
        ],
        notes=[f"Every curve is exact. A curve that dives off the figure is as good as unbiased. {units.note}"],
    )


QUESTION = Question(
    "consistency", "Consistency", "Does the error vanish as loci are added?", draw, "consistency", TIME_CONTROLS
)
