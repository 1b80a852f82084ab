"""How often the 95% intervals hold the true time."""

import math

from ...kit import figures as f
from ...kit.scene import Scene
from .charts import Measure, by_node, curves, node_table, question, where, with_default
from .design import NODE
from .runs import Run


def answer(run: Run, node: int) -> Scene:
    covered = Measure("coverage", node, 100, ("nodewise", "default"))
    facts = covered.facts(run, "%")
    sentence = (
        "With {study} the data give no population size, and so no interval."
        if math.isnan(facts["nodewise_coverage"].value)
        else "With {study}, the node-wise intervals hold the true time in {nodewise_coverage} of {sets} data sets, "
        "{where}." + with_default(run, " The default's intervals do so in {default_coverage} of {default_sets}.")
    )
    axis = f.Axis(covered.label, high=102)
    target = f.segments(-math.inf, [95, 85], math.inf, [95, 85], ["a", "grid"], "95%", width=1.5)  # 85 stays in sight
    alt = "The share of intervals that hold the truth, beside the line at 95%."
    return Scene(
        sentence,
        facts,
        [
            curves(run, "coverage", f"Coverage {where(run, node)}", axis, covered, target, alt),
            by_node(run, "node_coverage", "By clade, at the sliders", axis, covered, target, alt),
        ],
        tables=[node_table(run, {"Coverage (%)": covered})],
        layout=["coverage coverage coverage node_coverage node_coverage"],
        notes=["GLASS and the paper's iGLASS give no intervals."],
    )


QUESTION = question("coverage", "Intervals", "Do the 95% intervals hold the truth?", answer, NODE)
