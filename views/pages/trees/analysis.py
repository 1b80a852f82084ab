"""From the controls to a result, by the code of `iglass infer`, with the scenes that show on the way."""

import json
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from iglass_core import writing
from iglass_core._support.checks import InputError
from iglass_core.inference import Inference, infer
from iglass_core.inference.methods import CLUSTERED
from iglass_core.reading import assign_species, locus_information, read_gene_trees, suggest_split
from iglass_core.reading.sources import listed
from iglass_core.trees import LEVEL_TOLERANCE

from ...kit.controls import Download, Settings
from ...kit.scene import Action, Scene
from ...kit.sliders import THETA
from ...kit.text import counted
from . import examples, inputs
from .jobs import remembered
from .summary import Species, Summary

T = TypeVar("T")


@dataclass(frozen=True)
class Analysis:
    """What was read, and either the `result` or the `refusal`. `fixes` are buttons for what the messages suggest."""

    summary: Summary
    example: bool
    fixes: tuple[Action, ...]
    result: Inference | None = None
    refusal: str = ""

    @property
    def how(self) -> str:
        """The mark on a date."""
        return "simulated" if self.example else "estimated"


def _showing(shares: Generator[float, None, T], scene: Callable[[float], Scene]) -> Generator[Scene, None, T]:
    try:
        while True:
            yield scene(next(shares))
    except StopIteration as done:
        return done.value


def _fixes(summary: Summary, unmapped: bool, non_clock: bool) -> Iterator[Action]:
    labels, species = summary.trees.labels, summary.species
    if unmapped and species and len(species.loci) == len(labels) and (character := suggest_split(labels)):
        yield Action(f"Group the labels into species by splitting at “{character}”", {inputs.SPLIT: character})
    if not non_clock and summary.trees.off_level.max() > LEVEL_TOLERANCE:
        yield Action("Use half path lengths (no clock)", {inputs.NON_CLOCK: True})


def _analyse(settings: Settings) -> Generator[Scene, None, Analysis]:
    own, files = inputs.has_own(settings), inputs.tree_files(settings)
    method, non_clock = settings[inputs.METHOD], settings[inputs.NON_CLOCK]
    clustering = settings[inputs.CLUSTERING] if method in CLUSTERED else "single"
    theta = settings[THETA] if settings[inputs.KNOWN_THETA] else None
    species = inputs.side_file(settings, inputs.MAP, inputs.PASTED_MAP)
    table = inputs.side_file(settings, inputs.TABLE, inputs.PASTED_TABLE)
    notes: tuple[str, ...] = ()
    if own:
        source = listed((file.name for file in files), 3)
        each_tree = None if settings[inputs.EACH_TREE] == "auto" else settings[inputs.EACH_TREE]
        split = settings[inputs.SPLIT] or None
    else:
        source = f"a simulation at θ = {examples.THETA}: {examples.STORIES[settings[inputs.EXAMPLE]]}"
        notes = ("Your species map or locus table will be used once you give gene trees.",) * bool(species or table)
        species = table = each_tree = split = None

    reading = remembered(
        settings,
        "trees",
        (files, each_tree),
        lambda report: read_gene_trees(files, each_tree=each_tree, max_bytes=inputs.MAX_BYTES, progress=report),
    )
    count = {"files": counted(len(files), "file")}
    trees = yield from _showing(reading, lambda share: Scene("Reading {files}…", count, progress=share / 2))

    summary, result, refusal = Summary(source, trees, notes=(*notes, *trees.notes)), None, ""
    try:
        found = settings.remember(
            "species", (trees, species, split), lambda: Species.of(trees, assign_species(trees, species, split))
        )
        summary = replace(summary, species=found, notes=summary.notes + found.assignment.notes)
        known = settings.remember("loci", (trees, table), lambda: locus_information(trees, table))
        summary = replace(summary, notes=summary.notes + known.notes)
        options = {"split": split, "theta": theta, "non_clock": non_clock, "method": method, "clustering": clustering}
        dating = remembered(
            settings,
            "result",
            (trees, species, table, options),
            lambda report: infer(trees, species, loci=table, progress=report, **options),  # type: ignore[arg-type]
        )
        waiting = Scene("Read {read}. Dating the splits…", summary.facts, tables=[summary.table()])
        result = yield from _showing(dating, lambda share: replace(waiting, progress=(1 + share) / 2))
    except ValueError as error:
        refusal = str(error)
    return Analysis(summary, not own, tuple(_fixes(summary, not (species or split), non_clock)), result, refusal)


def scenes(settings: Settings, answer: Callable[[Analysis, Inference], Scene]) -> Iterator[Scene]:
    """The progress, then the `answer`, or else what was read and why it cannot be dated."""
    analysis = yield from _analyse(settings)
    summary = analysis.summary
    if analysis.result:
        yield answer(analysis, analysis.result)
    else:
        yield Scene(
            "Read {read}, but cannot date them: {refusal}",
            {**summary.facts, "refusal": analysis.refusal},
            tables=[summary.table(), *summary.by_species()],
            actions=analysis.fixes,
        )


def _result(settings: Settings) -> Inference:
    try:
        next(_analyse(settings))
    except StopIteration as done:
        if done.value.result:
            return done.value.result
        raise InputError(f"There is no result to download: {done.value.refusal}") from None
    raise InputError("The result is not ready yet. Download it once the tree is drawn.")


def _download(
    key: str, label: str, suffix: str, write: Callable[[Inference], str], encoding: str = "utf-8"
) -> Download:
    def make(settings: Settings) -> tuple[str, bytes]:
        return f"iglass-species-tree.{suffix}", write(_result(settings)).encode(encoding, "backslashreplace")

    return Download(key, label, make, hint=f"Download the result as {label}")


DOWNLOADS = (
    _download("newick", "Newick", "nwk", lambda result: result.newick + "\n"),
    _download("nexus", "NEXUS", "nex", writing.to_nexus),
    _download("csv", "CSV", "csv", writing.to_csv, "utf-8-sig"),  # the mark tells spreadsheets the encoding
    _download("json", "JSON", "json", lambda result: json.dumps(result.to_dict(), allow_nan=False) + "\n"),
)
EXAMPLE_FILE = Download(
    "example_file",
    "Download the example's gene trees",
    lambda settings: (f"iglass-example-{settings[inputs.EXAMPLE]}.nwk", examples.newick(settings[inputs.EXAMPLE])),
    more=True,
    when=inputs.EXAMPLE.when,
)
CONTROLS = (*inputs.INPUTS, *DOWNLOADS, *inputs.OPTIONS, EXAMPLE_FILE)
