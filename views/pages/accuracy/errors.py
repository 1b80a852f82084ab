"""The bias and the MSE of the nodes' heights."""

from ...kit import figures as f
from ...kit.scene import Scene
from .charts import Measure, by_node, curves, node_table, question, where
from .runs import Run


def answer(run: Run, node: int) -> Scene:
    bias, mse = Measure("bias", node), Measure("mse", node)
    bias_axis, mse_axis = f.Axis("coal. units"), f.Axis("coal. units²", log=True)
    zero, none = f.rule(y=0, dash="solid", width=1), f.rule()
    return Scene(
        f"With {{study}}, the bias {where(node)} is {{glass_bias}} for GLASS, {{iglass_bias}} for the paper's iGLASS "
        "and {default_bias} ± {default_bias_margin} for our default, in coalescent units.",
        {**bias.facts(run), **mse.facts(run)},
        [
            curves(
                run,
                "bias",
                f"Bias {where(node)}",
                bias_axis,
                bias,
                zero,
                "GLASS is too old, and less so with more data.",
            ),
            curves(run, "mse", f"MSE {where(node)}", mse_axis, mse, none, "Each method's MSE falls with more data."),
            by_node(run, "node_bias", "Each node's bias, at the sliders", bias_axis, bias, zero, "Three marks a node."),
            by_node(run, "node_mse", "Each node's MSE, at the sliders", mse_axis, mse, none, "Three marks a node."),
        ],
        tables=[node_table(run, {"Bias": bias, "MSE": mse})],
        layout=["bias mse", "node_bias node_mse"],
    )


QUESTION = question("errors", "Errors", "How far off are the dates?", answer)
