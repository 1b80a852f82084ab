"""All 105 trees in order of likelihood and of parsimony, with three of them drawn."""

from collections.abc import Sequence

import numpy as np

from iglass_core.concatenation.ranking import RankedTree, rank_topologies
from iglass_core.concatenation.topologies import away, topologies
from iglass_core.site_patterns import taxa

from ...kit import figures as f
from ...kit.controls import Count, Settings
from ...kit.scene import Scene
from ...kit.sliders import THETA
from ...kit.text import Fact, number
from ...shapes.unrooted import COLORS, Unrooted
from .lab import Species, methods, ordinal, rank, standing, states_of, tree_points, verdict

PICK = Count("pick", "Draw tree", 0, 0, 105, hint="or click one")
_AXES = {"likelihood": "log-lik. lost", "parsimony": "extra changes"}


def _cost(row: RankedTree, method: str) -> float:
    return -row.log_likelihood if method == "likelihood" and row.log_likelihood is not None else row.parsimony


def _ranked(rows: Sequence[RankedTree], method: str, picked: RankedTree) -> f.Figure:
    rows = sorted(rows, key=lambda row: (rank(row, method), row.index))
    x, y = np.arange(1.0, len(rows) + 1), np.array([_cost(row, method) - _cost(rows[0], method) for row in rows])
    tips = [
        f"tree {row.index + 1}: {row.newick}\n{ordinal(rank(row, method))}, behind by {number(behind)}"
        for row, behind in zip(rows, y.tolist(), strict=True)
    ]
    worst, place = y[-1] or 1.0, ordinal(standing(rows, method)[0])
    return f.Figure(
        method,
        f"By {method}, the true tree is {place}",
        f.Axis("trees, best first, by their scores a site", -3, len(rows) + 3),
        f.Axis(_AXES[method], 1.08 * worst, -0.1 * worst),
        [f.rule("edge", "picked", x=x[rows.index(picked)]), *tree_points(x, y, rows, tips)],
        alt=f"The 105 trees fall away from the best, which has shape {rows[0].shape}. The true tree is {place}.",
        click=lambda at, _: {PICK: rows[min(max(round(at), 1), len(rows)) - 1].index + 1},
    )


def _tree(name: str, title: str, row: RankedTree, true: RankedTree, species: Sequence[str]) -> f.Figure:
    tree, order = Unrooted.of(row.shape), topologies()[row.index].order
    real = set(map(away, topologies()[true.index].branches()))
    right = [away(order[tip] for tip in side) in real for side in tree.sides]
    names = [species[taxon] for taxon in order]
    layers = [
        f.segments(*tree.ends(right), "ink", width=3),
        f.segments(*tree.ends([not kept for kept in right]), "ink", "a wrong branch", width=3, dash="dotted"),
        *tree.tips(names, COLORS[row.shape], names),
    ]
    alt = f"{row.newick} It has {right.count(False)} of its 3 inner branches wrong."
    return tree.figure(name, f"{title}: a {row.shape}", layers, alt, margin=0.8)


def draw(settings: Settings) -> Scene:
    species, states = Species.of(settings), states_of(settings)
    rows, judges = rank_topologies(species.tree, settings[THETA], states), methods(states)
    true, judge = next(row for row in rows if row.is_true), judges[0]
    winner = true if rank(true, judge) == 1 else rows[0]
    rival = next(row for row in rows if not row.is_true)
    spare = next(row for row in rows if row not in (true, winner))
    picked = next((row for row in rows if row.index + 1 == settings[PICK]), spare)
    tied = sum(rank(row, judge) == 1 for row in rows)
    facts: dict[str, Fact | str] = {
        **{f"{method}_rank": Fact(rank(true, method), how="exact") for method in judges},
        **{f"{method}_verdict": verdict(rows, method) for method in judges},
        "winner": winner.newick,
        "winner_shape": winner.shape,
        "true_shape": true.shape,
        "lead": Fact(abs(_cost(true, judge) - _cost(rival, judge)), how="exact"),
        "tied": Fact(tied),
    }
    unit = "in log-likelihood" if states else "changes"
    if winner is not true:
        sentence = (
            f"A wrong one. By {judge}, a tree of shape {{winner_shape}} beats the true tree by {{lead}} {unit} a site."
        )
    elif tied == 1:
        sentence = f"The true one. By {judge} it beats its best rival by {{lead}} {unit} a site."
    else:
        sentence = f"They cannot choose: by {judge}, {{tied}} trees tie for first place."
    sentence += " Of the 105, the true tree ranks " + " and ".join(f"{{{m}_rank}} by {m}" for m in judges) + "."
    trees = (
        ("true", "The true tree", true),
        ("winner", f"The winner by {judge}" if tied == 1 else f"One of {tied} winners", winner),
        ("picked", f"Tree {picked.index + 1}, {ordinal(rank(picked, judge))} by {judge}", picked),
    )
    notes = ["Trees are drawn unrooted, with equal branches. Tied trees share a rank.", species.note]
    return Scene(
        sentence,
        facts,
        [*(_ranked(rows, m, picked) for m in judges), *(_tree(*tree, true, taxa(species.tree)) for tree in trees)],
        layout=["".join(f"{m} " * (6 // len(judges)) for m in judges)] * 6
        + ["true true winner winner picked picked"] * 5,
        hint="Click a point to draw that tree.",
        notes=notes if states else ["Infinite alleles have no likelihood, so parsimony alone ranks the trees.", *notes],
    )
