"""What the questions share: the species tree and the model on the controls, and long work that outlives a redraw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from iglass_core._support.checks import Floats, InputError
from iglass_core.concatenation.patterns import caterpillar, scaled
from iglass_core.concatenation.ranking import RankedTree
from iglass_core.concatenation.recovery import Recovery, simulate_recovery
from iglass_core.site_patterns import TAXA
from iglass_core.species_tree import SpeciesTree

from ...kit import figures as f
from ...kit.controls import Choice, Count, Number, Settings, Text
from ...kit.sliders import LOCI, SEED, THETA, log_stops, whole_stops
from ...kit.text import number
from ...shapes.unrooted import COLORS

T = TypeVar("T")

TREE = Text("tree", "Species tree", hint="six species in Newick; empty for the caterpillar")


def _typed(settings: Settings) -> bool:
    return bool(settings[TREE].strip())


BETA = Number(
    "beta", "β", 0.02, 0, 10, [0, *log_stops(0.001, 10)], hint="branch, coalescent units", when=lambda s: not _typed(s)
)
SCALE = Number("scale", "Scale", 1, 0, 100, [0, *log_stops(0.01, 100)], hint="× each branch", when=_typed)
_NAMED = {2: "2 (binary)", 4: "4 (DNA)", 20: "20 (protein)"}
STATES = Choice(
    "states", "States", "4", {**{str(r): _NAMED.get(r, str(r)) for r in range(2, 21)}, "infinite": "infinite alleles"}
)
SITES = Count("sites", "Sites", 200, 1, 10_000, whole_stops(1, 10_000), hint="a gene")
REPLICATES = Count("replicates", "Data sets", 40, 10, 200, whole_stops(10, 200), hint="simulated", more=True)

METHOD_COLORS = {"likelihood": "b", "parsimony": "a", "glass": "glass"}
_MAX_HEIGHT = 10**6


def states_of(settings: Settings) -> int | None:
    """The number of states, or None for infinite alleles."""
    return None if settings[STATES] == "infinite" else int(settings[STATES])


@dataclass(frozen=True)
class Species:
    """The species tree on the controls: `base`, with each branch times the value of the control `factor`."""

    base: SpeciesTree
    factor: Number
    tree: SpeciesTree

    @classmethod
    def of(cls, settings: Settings) -> "Species":
        base, factor = (_read(settings[TREE]), SCALE) if _typed(settings) else (caterpillar(1.0), BETA)
        return cls(base, factor, scaled(base, settings[factor]))

    @property
    def note(self) -> str:
        return f"The species tree, in coalescent units: {self.tree.newick()}"


def _read(newick: str) -> SpeciesTree:
    tree = SpeciesTree.from_newick(newick)
    if len(tree.names) != TAXA:
        raise InputError(f"the species tree must have exactly {TAXA} species, and this one has {len(tree.names)}.")
    if tree.heights[-1] > _MAX_HEIGHT:
        raise InputError(
            f"the species tree's root is {number(tree.heights[-1])} old, and the limit is {_MAX_HEIGHT:,}. "
            "Give the lengths in coalescent units."
        )
    return tree


def ordinal(rank: int) -> str:
    """Such as "1st" and "12th"."""
    return f"{rank}{'th' if rank % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(rank % 10, 'th')}"


def rank(row: RankedTree, method: str) -> int:
    """A tree's rank by "likelihood" or "parsimony"."""
    return int(getattr(row, f"{method}_rank"))


def methods(states: int | None) -> tuple[str, ...]:
    """The ways to judge concatenated genes. Infinite alleles have no likelihood."""
    return ("parsimony",) if states is None else ("likelihood", "parsimony")


def standing(rows: Sequence[RankedTree], method: str) -> tuple[int, int]:
    """The true tree's rank, and how many trees share it."""
    place = next(rank(row, method) for row in rows if row.is_true)
    return place, sum(rank(row, method) == place for row in rows)


def verdict(rows: Sequence[RankedTree], method: str) -> str:
    """What the method does with endless data."""
    place, shared = standing(rows, method)
    return "picks a wrong tree" if place > 1 else "finds the true tree" if shared == 1 else "is left with a tie"


def tree_points(x: Floats, y: Floats, rows: Sequence[RankedTree], tips: Sequence[str]) -> list[f.Layer]:
    """A marker for each tree in the colour of its shape, and a ring round the true one."""
    layers = []
    for shape, name, marker, size in (("Z", "Z, two cherries", "circle", 7), ("Y", "Y, three", "diamond", 12)):
        own = [i for i, row in enumerate(rows) if row.shape == shape]
        layers.append(f.points(x[own], y[own], COLORS[shape], name, [tips[i] for i in own], marker=marker, size=size))
    true = [row.is_true for row in rows].index(True)
    return [*layers, f.points(x[true], y[true], "ink", "true", ["the true tree"], marker="ring", size=18, width=2)]


def clicked(control: Number, value: float) -> float:
    """A clicked coordinate as a round value of the control."""
    return float(np.clip(float(f"{value:.2g}"), control.low, control.high))


class Run(Generic[T]):
    """Ever fuller results. Iterating starts from the latest, so a redraw takes up the work where it stood."""

    def __init__(self, steps: Iterator[T]) -> None:
        self._steps, self._latest = steps, next(steps)

    def __iter__(self) -> Iterator[T]:
        shown = self._latest
        yield shown
        for shown in self._steps:
            self._latest = shown
            yield shown
        if shown is not self._latest:  # another drawing finished the work
            yield self._latest


def simulation(settings: Settings, tree: SpeciesTree, states: int | None) -> Run[Recovery]:
    """This visitor's simulated data sets."""
    inputs = (tree, settings[THETA], settings[LOCI], settings[SITES], states)
    replicates, seed = settings[REPLICATES], settings[SEED]
    return settings.remember(
        "recovery",
        (inputs, replicates, seed),
        lambda: Run(simulate_recovery(*inputs, replicates=replicates, seed=seed)),
    )


def chance_layers(tally: Recovery, method: str, color: str, label: str, marker: str, nudge: float = 1) -> list[f.Layer]:
    """A simulated chance against the number of genes, with its 95% intervals."""
    x, chance, (low, high) = tally.genes * nudge, tally.chance(method), tally.interval(method)
    tips = [
        f"{label}\ngenes: {genes:,}\n{number(100 * share)}% of {count} data sets"
        for genes, share, count in zip(tally.genes, chance, tally.judged(method), strict=True)
    ]
    return [
        f.segments(x, low, x, high, color, width=1.5, alpha=0.7),
        f.line(x, chance, color),
        f.points(x, chance, color, label, tips, marker=marker, size=14 if marker == "diamond" else 10),
    ]
