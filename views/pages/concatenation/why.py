"""The steps of the proof in numbers: likelihood follows parsimony (Claim 1), and enough genes settle it (Claim 2)."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from iglass_core._support.cache import cached
from iglass_core._support.checks import Floats
from iglass_core.concatenation.bounds import Sandwich, claim2_genes, genes_demanded, sandwich
from iglass_core.concatenation.ranking import RankedTree, rank_topologies
from iglass_core.concatenation.recovery import Recovery

from ...kit import figures as f
from ...kit.controls import Settings
from ...kit.scene import Scene
from ...kit.sliders import LOCI, THETA
from ...kit.text import RAISED, Fact, counted, number
from .lab import METHOD_COLORS, Species, chance_layers, clicked, simulation, states_of, tree_points

_THETAS = (1.0, 0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-6, 1e-8)
_CONFIDENCE = 0.95
_sandwich = cached(sandwich)


def _excess(scores: Floats) -> Floats:
    return 100 * (scores / scores.min() - 1)


def _powers(exponents: range) -> dict[float, str]:
    return {10.0**power: f"10{str(power).translate(RAISED)}" if power else "1" for power in exponents}


def _scatter(rows: Sequence[RankedTree], trees: Sandwich, theta: float) -> f.Figure:
    tips = [
        f"{row.newick}\nparsimony {number(score, 6)}\nloss {number(loss, 6)}, below {number(upper)}"
        + ("" if math.isnan(lower) else f" and above {number(lower)}")
        for row, score, loss, lower, upper in zip(
            rows, trees.parsimony, trees.loss, trees.lower, trees.upper, strict=True
        )
    ]
    return f.Figure(
        "scatter",
        f"The 105 trees at θ = {number(theta)}",
        f.Axis("changes, % above the least"),
        f.Axis("loss of likelihood, % above the least"),
        tree_points(_excess(trees.parsimony), _excess(trees.loss), rows, tips),
        alt="Each tree's likelihood against its parsimony score. At small θ they lie near a rising line.",
    )


def _bounds(found: Mapping[float, Sandwich], theta: float) -> f.Figure:
    thetas = sorted(found)
    loss, lower, upper = (
        np.array([getattr(found[at], name) / found[at].parsimony for at in thetas])
        for name in ("loss", "lower", "upper")
    )
    low, high = lower.min(axis=1), upper.max(axis=1)
    tips = [
        f"θ = {number(at)}\nfrom {number(row.min(), 4)} to {number(row.max(), 4)}"
        for at, row in zip(thetas, loss, strict=True)
    ]
    return f.Figure(
        "bounds",
        "Claim 1: as θ shrinks, every change costs alike",
        f.Axis("θ", min(_THETAS) / 2, 2 * THETA.high, log=True, ticks=_powers(range(-8, 1, 2))),
        f.Axis("loss a change", 0, 25, ticks={k: str(k) for k in (0, 10, 20)}),
        [
            f.band(thetas, np.fmax(low, 0), high, "edge"),
            f.line([*thetas, np.nan, *thetas], [*low, np.nan, *high], "muted", "bounds", width=1.5),
            f.segments(thetas, loss.min(axis=1), thetas, loss.max(axis=1), METHOD_COLORS["likelihood"]),
            f.points(thetas, loss.mean(axis=1), METHOD_COLORS["likelihood"], "all 105 trees", tips, size=8),
            f.rule(x=theta),
        ],
        alt="The loss a change grows as θ shrinks, between two bounds whose distance matters ever less.",
        click=lambda at, _: {THETA: clicked(THETA, at)},
    )


def _genes(tally: Recovery, demands: Mapping[str, float]) -> f.Figure:
    counts = np.array(list(demands.values()))
    most = math.ceil(math.log10(max(tally.genes[-1], *counts, 10)))
    heights = [0.62, 0.3][: len(demands)]
    return f.Figure(
        "genes",
        "Claim 2: the genes until parsimony's verdict holds",
        f.Axis("genes", 0.5, 5 * 10.0**most, log=True, ticks=_powers(range(0, most + 1, 1 + most // 7))),
        f.Axis("chance", -0.04, 1.04),
        [
            f.rule("edge", y=_CONFIDENCE),
            f.rule("ink", x=counts, dash="solid"),
            f.text(
                counts,
                heights,
                [f"{name}\n{number(float(f'{count:.2g}'), 2)}" for name, count in demands.items()],
                anchor="left",
                size=13,
            ),
            *chance_layers(tally, "verdict", METHOD_COLORS["parsimony"], "simulated", "square"),
        ],
        alt="The simulated chance of the limiting verdict by the number of genes, beside what the proof demands.",
    )


def _sentence(facts: Mapping[str, Fact | str], tally: Recovery) -> str:
    text = "At this θ, the trees' likelihoods and parsimony scores have a correlation of {correlation}."
    if "correlation" not in facts:
        text = "At this θ, all trees tie."
    if "demanded" not in facts:
        return text + " By parsimony the true tree ties with its best rival, so no number of genes settles the verdict."
    text += " To be 95% sure of parsimony's verdict, Claim 2 demands {demanded} genes"
    if tally.progress < 1:
        return text + "."
    return text + (
        "; in simulation, {needed} are enough." if "needed" in facts else "; the {genes} simulated fell short."
    )


def draw(settings: Settings) -> Iterator[Scene]:
    species, theta, states = Species.of(settings), settings[THETA], states_of(settings) or 4
    tree, opening = species.tree, "" if states_of(settings) else "The proof needs finite states, so this takes 4. "
    found = {theta: _sandwich(tree, theta, states)}
    trees, demanded = found[theta], genes_demanded(tree, theta, states, _CONFIDENCE)
    facts: dict[str, Fact | str] = {"genes": counted(settings[LOCI], "gene")}
    demands = {}
    if np.ptp(trees.loss) and np.ptp(trees.parsimony):
        facts["correlation"] = Fact(np.corrcoef(trees.loss, trees.parsimony)[0, 1], how="exact", digits=4)
    if math.isfinite(demanded):
        demands["for this gap"], facts["demanded"] = demanded, Fact(demanded, how="exact", digits=2)
    if theta < 1:
        demands["for ζ = θ²"] = paper = float(claim2_genes(theta**2, states, _CONFIDENCE))
        facts["paper_genes"] = Fact(paper, how="exact", digits=2)
    scatter, bounds = _scatter(rank_topologies(tree, theta, states), trees, theta), _bounds(found, theta)
    notes = [
        "A tree's loss is its negative log-likelihood a site, less log r. The verdict is the order of the true tree "
        "and its best rival on endless data. Claim 2 is drawn for their gap, and for the paper's tolerance ζ = θ².",
        species.note,
    ]

    def scene(tally: Recovery, progress: float | None) -> Scene:
        needed = tally.genes_needed("verdict", _CONFIDENCE) if tally.progress == 1 else None
        known = {**facts, "needed": Fact(needed, how="simulated", digits=6)} if needed else facts
        return Scene(
            opening + _sentence(known, tally),
            known,
            [scatter, bounds, _genes(tally, demands)],
            layout=["scatter scatter bounds bounds bounds", "scatter scatter genes genes genes"],
            notes=notes,
            progress=progress,
        )

    run = simulation(settings, tree, states)
    for at in _THETAS:
        yield scene(next(iter(run)), 0.0)
        found[at] = _sandwich(tree, at, states)
        bounds = _bounds(found, theta)
    for tally in run:
        yield scene(tally, tally.progress if tally.progress < 1 else None)
