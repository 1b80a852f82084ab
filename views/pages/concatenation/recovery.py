"""The simulated chance of finding the true tree as genes are added, and an alignment to take away."""

import io
import zipfile
from collections.abc import Iterator

import numpy as np

from iglass_core._support.checks import InputError
from iglass_core.concatenation.ranking import rank_topologies
from iglass_core.concatenation.recovery import Recovery
from iglass_core.simulate.alignments import MAX_SITES, simulate_alignment

from ...kit import figures as f
from ...kit.controls import Download, Settings
from ...kit.scene import Scene
from ...kit.sliders import LOCI, SEED, THETA
from ...kit.text import Fact, counted
from .lab import METHOD_COLORS, SITES, Species, chance_layers, methods, simulation, standing, states_of, verdict

#: Each method's name, marker, and shift along the axis, which keeps equal chances from hiding each other.
_LOOKS = {
    "likelihood": ("concatenated likelihood", "circle", 1 / 1.07),
    "parsimony": ("concatenated parsimony", "square", 1.07),
    "glass": ("GLASS on the true gene trees", "diamond", 1.0),
}


def _alignment(settings: Settings) -> tuple[str, bytes]:
    tree, states, genes, sites = Species.of(settings).tree, states_of(settings), settings[LOCI], settings[SITES]
    if states is None:
        raise InputError("An alignment needs an alphabet. Choose from 2 to 20 states, in place of infinite alleles.")
    if genes * sites > MAX_SITES:
        raise InputError(
            f"An alignment may have {MAX_SITES:,} sites, and {genes:,} genes of {sites:,} make {genes * sites:,}. "
            f"Lower L to {MAX_SITES // sites:,}, or shorten the genes."
        )
    alignment = simulate_alignment(tree, settings[THETA], genes, sites, states, settings[SEED])
    files = {
        "alignment.fasta": alignment.fasta(),
        "partitions.txt": alignment.partitions(),
        "species-tree.nwk": tree.newick() + "\n",
        "README.txt": f"{genes} genes of {sites} sites, with {states} states, theta = {settings[THETA]} and seed "
        f"{settings[SEED]}.\nEach gene evolved on its own gene tree inside species-tree.nwk (coalescent units).\n"
        f"Concatenated likelihood: iqtree2 -s alignment.fasta -m {alignment.model}\n",
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "alignment.zip", packed.getvalue()


ALIGNMENT = Download("alignment", "Download an alignment", _alignment, hint="FASTA and partitions, for L genes")


def _figure(tally: Recovery, limits: dict[str, float], sites: int) -> f.Figure:
    most = int(tally.genes[-1])
    beyond = 2.5 * most
    layers = [
        layer
        for method, (label, mark, nudge) in _LOOKS.items()
        if method in tally.wins
        for layer in chance_layers(tally, method, METHOD_COLORS[method], label, mark, nudge)
    ]
    places = [beyond * _LOOKS[method][2] ** 2 for method in limits]
    tips = [f"{_LOOKS[method][0]}\nendless genes, exact" for method in limits]
    colors = [METHOD_COLORS[method] for method in limits]
    powers = [10**power for power in range(len(str(most)))]
    return f.Figure(
        "recovery",
        f"The chance of the true tree, with 95% intervals: genes of {counted(sites, 'site')}",
        f.Axis("genes", 0.7, 1.6 * beyond, log=True, ticks={**{p: f"{p:,}" for p in powers}, beyond: "∞"}),
        f.Axis("chance", -0.04, 1.04),
        [
            f.rule("edge", x=beyond / 1.6),
            *layers,
            f.points(places, list(limits.values()), colors, tips=tips, marker="ring", size=13),
        ],
        alt="The share of simulated data sets in which each method finds the true tree, by the number of genes.",
    )


def draw(settings: Settings) -> Iterator[Scene]:
    species, states = Species.of(settings), states_of(settings)
    rows, judges = rank_topologies(species.tree, settings[THETA], states), methods(states)
    standings = {method: standing(rows, method) for method in judges}
    limits = {method: float(place == 1) for method, (place, shared) in standings.items() if place > 1 or shared == 1}
    notes = [
        "The rings for endless genes are exact. All methods see the same genes, but GLASS gets their true trees, "
        "which a real study lacks.",
        species.note,
    ]
    ending = f" With endless genes, {judges[0]} {{limit}}."
    for tally in simulation(settings, species.tree, states):
        facts: dict[str, Fact | str] = {"limit": verdict(rows, judges[0])}
        sentence = "Simulating the first data sets."
        if len(judged := np.flatnonzero(tally.replicates)):
            last = judged[-1]
            facts |= {m: Fact(100 * tally.chance(m)[last], "%", "simulated") for m in (*judges, "glass")}
            facts |= {"genes": counted(tally.genes[last], "gene"), "sets": Fact(tally.replicates[last])}
            sentence = f"With {{genes}}, concatenated {judges[0]} finds it in {{{judges[0]}}} of {{sets}} data sets"
            sentence += ", parsimony in {parsimony}" * bool(states) + " and GLASS on the true gene trees in {glass}."
        progress = tally.progress if tally.progress < 1 else None
        yield Scene(sentence + ending, facts, [_figure(tally, limits, settings[SITES])], notes=notes, progress=progress)
