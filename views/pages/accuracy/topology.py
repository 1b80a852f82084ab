"""The share of right topologies: the paper's Figure 7."""

from ...kit import figures as f
from ...kit.scene import Scene
from .charts import Measure, curves, question
from .runs import Run


def answer(run: Run, _: int) -> Scene:
    right, axis = Measure("topology", factor=100), f.Axis("data sets with the right topology (%)", 0, 103)
    alt = "The three methods' shares against the amount of data. They lie close together."
    return Scene(
        "With {study}, GLASS finds the true tree in {glass_topology} of data sets, the paper's iGLASS in "
        "{iglass_topology} and our default in {default_topology}.",
        right.facts(run, "%"),
        [curves(run, "topology", "Right topologies", axis, right, f.rule("edge", y=100, dash="solid", width=1), alt)],
    )


QUESTION = question("topology", "Topology", "How often is the tree's shape right?", answer, nodes=False)
