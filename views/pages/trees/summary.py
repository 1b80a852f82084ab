"""What was read, in tables."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from iglass_core._support.checks import Ints
from iglass_core.reading import Assignment
from iglass_core.reading.sources import listed
from iglass_core.trees import GeneTrees

from ...kit.scene import Table
from ...kit.text import Fact, counted
from ...shapes.dated_tree import MOST_NAMES, shorten


@dataclass(frozen=True)
class Species:
    """The species of the tip labels, and the number of loci that have each."""

    assignment: Assignment
    loci: Ints

    @classmethod
    def of(cls, trees: GeneTrees, assignment: Assignment) -> "Species":
        n = len(assignment.names)
        cells = np.repeat(trees.locus, np.diff(trees.offsets)) * n + assignment.index[trees.tips]
        return cls(assignment, np.bincount(np.unique(cells) % n, minlength=n))


@dataclass(frozen=True)
class Summary:
    """The gene trees and where they came from. `species` is None if the labels could not be given theirs."""

    source: str
    trees: GeneTrees
    species: Species | None = None
    notes: tuple[str, ...] = ()

    @property
    def facts(self) -> dict[str, Fact | str]:
        """The counts; "read" has them in words."""
        loci, labels = self.trees.loci, len(self.trees.labels)
        facts: dict[str, Fact | str] = {"loci": Fact(loci), "individuals": Fact(labels)}
        facts["read"] = f"{counted(loci, 'locus', 'loci')} of {counted(labels, 'individual')}"
        if self.species:
            facts["species"] = Fact(len(self.species.loci))
            facts["missing"] = Fact(100 * (1 - self.species.loci.mean() / loci), "%", digits=2)
            facts["read"] = f"{facts['read']} in {len(self.species.loci):,} species"
        return facts

    def table(self) -> Table:
        """The counts, then the reader's notes."""
        trees, tips = self.trees, np.diff(self.trees.offsets)
        each = f"{tips.min():,}" + (f" to {tips.max():,}" if tips.max() > tips.min() else "")
        samples = f", with {trees.samples:,} samples of each posterior" if trees.samples > 1 else ""
        rows = [("From", self.source), ("Loci", f"{trees.loci:,}{samples}")]
        species = f" in {len(self.species.loci):,} species" if self.species else ""
        rows.append(("Individuals", f"{len(trees.labels):,}{species}; {each} tips a tree"))
        if self.species:
            absent = trees.loci - self.species.loci
            words = f"a species is absent from a locus in {absent.sum():,} of {trees.loci * len(absent):,} cases"
            rows.append(
                ("Missing", f"{self.facts['missing']}: {words}" if absent.any() else "no locus lacks a species")
            )
        return Table("read", "What was read", (), [*rows, *(("Note", note) for note in self.notes)])

    def by_species(self) -> list[Table]:
        """Each species with its labels, so that a wrong map is seen."""
        if not self.species:
            return []
        names, labels = self.species.assignment.names, defaultdict(list)
        for label, name in zip(self.trees.labels, self.species.assignment.species, strict=True):
            labels[name].append(label)
        rows: list[list[str | float]] = [
            [shorten(name, 80), len(labels[name]), listed(sorted(labels[name])), loci, self.trees.loci - loci]
            for name, loci in zip(names[:MOST_NAMES], self.species.loci.tolist(), strict=False)
        ]
        title = "The species" if len(names) <= MOST_NAMES else f"The first {MOST_NAMES} species"
        return [Table("species", title, ("Species", "Individuals", "Labels", "Loci with it", "Loci without"), rows)]
