"""How often the 95% intervals hold the true height."""

import math

from ...kit import figures as f
from ...kit.scene import Scene
from .charts import Measure, by_node, curves, node_table, question, where
from .runs import Run


def answer(run: Run, node: int) -> Scene:
    covered = Measure("coverage", node, 100, ("default",))
    facts = covered.facts(run, "%")
    sentence = (
        "With {study} the data give no population size, and so no interval."
        if math.isnan(facts["default_coverage"].value)
        else "With {study}, our default's intervals hold the true height in {default_coverage} ± "
        f"{{default_coverage_margin}} of data sets, {where(node)}."
    )
    axis = f.Axis("intervals that hold the truth (%)", high=100.3)
    target = f.segments(-math.inf, [95, 85], math.inf, [95, 85], ["a", "grid"], "95%", width=1.5)  # 85 stays in sight
    alt = "The share of intervals that hold the truth, beside the line at 95%."
    return Scene(
        sentence,
        facts,
        [
            curves(run, "coverage", f"Coverage {where(node)}", axis, covered, target, alt),
            by_node(run, "node_coverage", "By node, at the sliders", axis, covered, target, alt),
        ],
        tables=[node_table(run, {"Coverage (%)": covered})],
        layout=["coverage coverage coverage node_coverage node_coverage"],
        notes=["GLASS and the paper's iGLASS give no intervals."],
    )


QUESTION = question("coverage", "Intervals", "Do the 95% intervals hold the truth?", answer)
