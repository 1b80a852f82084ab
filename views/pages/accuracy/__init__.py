"""How close the methods come to a known species tree."""

from iglass_core.accuracy import PAPER_TREES, accuracy
from iglass_core.species_tree import SpeciesTree

from ... import figures as f
from ...controls import Settings
from ...scene import Question, Scene
from ...sliders import SEED
from ...text import Fact


def draw(settings: Settings) -> Scene:
    result = accuracy(SpeciesTree.from_newick(PAPER_TREES["relaxed"]), 20, 1, 200, settings[SEED])
    dots = [f.points(result.heights, result.glass.nodes.bias.value, "glass")]
    figure = f.Figure("bias", "Bias of GLASS", f.Axis("height"), f.Axis("bias"), dots, alt="Bias by node.")
    return Scene("GLASS is too old by {glass}.", {"glass": Fact(result.glass.absolute_bias, how="simulated")}, [figure])


QUESTIONS = (Question("errors", "Errors", "How far off are the dates?", draw, "accuracy", (SEED,)),)
