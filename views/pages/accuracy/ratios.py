"""The errors as ratios to those of GLASS: the paper's Figure 6."""

from ...kit import figures as f
from ...kit.scene import Scene
from .charts import Measure, curves, node_table, question, where
from .runs import Run


def answer(run: Run, node: int) -> Scene:
    bias, mse = (Measure(name, node, methods=("iglass", "default")) for name in ("bias_ratio", "mse_ratio"))
    glass = f.rule("glass", "GLASS", y=1, dash="solid", width=3)
    alt = "Each correction's {} over that of GLASS. Nearer to 0 is better."
    return Scene(
        "With {study}, the paper's iGLASS has {iglass_bias_ratio} times the bias of GLASS and {iglass_mse_ratio} "
        "times its MSE. Our default has {default_bias_ratio} ± {default_bias_ratio_margin} and {default_mse_ratio} ± "
        "{default_mse_ratio_margin}.",
        {**bias.facts(run), **mse.facts(run)},
        [
            curves(run, "bias", f"Bias {where(node)}", f.Axis("bias ÷ bias of GLASS"), bias, glass, alt.format("bias")),
            curves(run, "mse", f"MSE {where(node)}", f.Axis("MSE ÷ MSE of GLASS", 0), mse, glass, alt.format("MSE")),
        ],
        tables=[node_table(run, {"Bias ratio": bias, "MSE ratio": mse})],
        notes=["A negative ratio means that the dates are too young."],
    )


QUESTION = question("ratios", "Ratios to GLASS", "How much of the error of GLASS is left?", answer)
