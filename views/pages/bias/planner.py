"""What to sequence: the studies that reach a target error, and the cheapest."""

from collections.abc import Iterator, Sequence

import numpy as np

from iglass_core._support.checks import Floats
from iglass_core.two_species.planner import MAX_LOCI, SAMPLES, Plan, plan_study

from ...kit import figures as f
from ...kit.controls import Choice, Number, Settings
from ...kit.scene import Action, Question, Scene
from ...kit.sliders import LOCI, N_A, N_B, TAU, log_stops
from ...kit.text import Fact, counted, number
from ...kit.units import SIZE_A, SIZE_B, TIME_CONTROLS, Units
from .names import NAMES

TARGET = Number("target", "Target root MSE", 0.01, 1e-6, 1, log_stops(1e-6, 1), hint="coalescent units")
LOCUS_COST = Number("locus_cost", "Cost of a locus", 10, 0, 1e9)
INDIVIDUAL_COST = Number("individual_cost", "Cost of an individual", 10, 0, 1e9)
ESTIMATOR = Choice("estimator", "Estimator", "exact", NAMES)


def _describe(plan: Plan) -> str:
    return f"{counted(plan.loci, 'locus', 'loci')} and {counted(plan.individuals, 'individual')} a species"


def _scene(plans: Sequence[Plan], target: float, units: Units, progress: float | None) -> Scene:
    facts: dict[str, Fact | str] = {"target": units.fact(target, digits=6)}
    if not plans:
        hopeless = f"No study of up to {MAX_LOCI:,} loci and {SAMPLES[-1]} individuals a species reaches {{target}}."
        return Scene(hopeless if progress is None else "Searching.", facts, progress=progress)
    plans = sorted(plans, key=lambda plan: plan.individuals)
    best = min(plans, key=lambda plan: plan.cost)
    n, loci, cost = np.array([(plan.individuals, plan.loci, plan.cost) for plan in plans]).T
    tips = [f"{_describe(p)}\nroot MSE {number(p.error * units.factor)}\ncost {number(p.cost, 9)}" for p in plans]
    across = f.Axis(
        "individuals a species", 0.9, 112, log=True, ticks={k: str(k) for k in (1, 2, 3, 5, 10, 20, 50, 100)}
    )

    def curve(y: Floats, cheapest: float) -> list[f.Layer]:
        return [
            f.line(n, y, "exact"),
            f.points(n, y, "exact", tips=tips),
            f.points(
                best.individuals,
                cheapest,
                "accent",
                "the cheapest",
                [tips[plans.index(best)]],
                marker="diamond",
                size=24,
            ),
        ]

    figures = [
        f.Figure(
            "loci",
            "The fewest loci that reach the target",
            across,
            f.Axis("loci", 0, 1.15 * loci.max()),
            [f.band(n, loci, np.inf, "exact", "reaches the target"), *curve(loci, best.loci)],
            alt="More individuals need fewer loci, with returns that soon diminish.",
        ),
        f.Figure(
            "cost",
            "What those studies cost",
            across,
            f.Axis("cost", 0),
            curve(cost, best.cost),
            alt=f"The cost is least with {_describe(best)}.",
        ),
    ]
    facts |= {
        "loci": Fact(best.loci, "locus" if best.loci == 1 else "loci", digits=9),
        "individuals": Fact(best.individuals, "individual" if best.individuals == 1 else "individuals"),
        "cost": Fact(best.cost, digits=9),
        "error": units.fact(best.error, "exact", named=False),
    }
    return Scene(
        "The cheapest way to reach {target} is {loci} and {individuals} a species. "
        "It costs {cost}, and its root MSE is {error}.",
        facts,
        figures,
        actions=[
            Action("Set the sliders to this study", {LOCI: best.loci, N_A: best.individuals, N_B: best.individuals})
        ],
        notes=[f"Each individual gives one lineage at each locus, and both species are sampled alike. {units.note}"],
        progress=progress,
    )


def draw(settings: Settings) -> Iterator[Scene]:
    units, target, plans = Units.of(settings), settings[TARGET], []
    sizes = {"size_a": settings[SIZE_A], "size_b": settings[SIZE_B]}
    costs = settings[LOCUS_COST], settings[INDIVIDUAL_COST]
    for plan in plan_study(settings[TAU], target, *costs, **sizes, estimator=settings[ESTIMATOR]):
        plans.append(plan)
        yield _scene(plans, target, units, len(plans) / (max(len(plans), len(SAMPLES)) + 3))
    yield _scene(plans, target, units, None)


QUESTION = Question(
    "planner",
    "Planner",
    "What should I sequence next?",
    draw,
    "planner",
    (TARGET, LOCUS_COST, INDIVIDUAL_COST, ESTIMATOR, *TIME_CONTROLS),
)
