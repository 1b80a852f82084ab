"""The estimates of repeated studies, piled under their exact distributions."""

import numpy as np

from iglass_core import SpeciesPair
from iglass_core._support.cache import cached
from iglass_core._support.checks import Floats

from ...kit import figures as f
from ...kit.sliders import round_up
from ...kit.text import counted, number
from ...kit.units import Units

FEWEST = 50
"""The curves are scaled to at least this many studies, so that the first few are seen to start filling them."""

_BINS, _FINE = 20, 8  # bins from τ to the far end, and points of the curve in each
#: From the bottom row up: the estimator, its name and its colour.
_ROWS = (("exact", "iGLASS", "exact"), ("glass", "GLASS", "accent"))


@cached
def _chances(pair: SpeciesPair, tau: float) -> tuple[Floats, Floats]:
    """A fine grid of times, with a bin's edge at τ unless that is nearly 0, and each row's chance beyond them."""
    bias = pair.mean_overshoot(tau)
    step = 5 * bias / _BINS
    start = max(tau - 5 * step, 0.0)  # iGLASS is above τ − bias
    if start == 0 and tau > step / 2:
        step = tau / np.ceil(tau / step)
    grid = start + step * np.arange(np.ceil((tau - start + 5 * bias) / step) * _FINE + 1) / _FINE
    return grid, np.array([pair.estimate_survival(grid, tau, estimator) for estimator, _, _ in _ROWS])


def figure(pair: SpeciesPair, tau: float, estimates: Floats, studies: int, units: Units) -> f.Figure:
    """`estimates` has a row for iGLASS and one for GLASS, of the `studies` done so far; the one on show is last."""
    grid, beyond = _chances(pair, tau)
    edges, total = grid[::_FINE], max(studies, FEWEST)
    step = edges[-1] - edges[-2]
    middles, curves = (grid[1:] + grid[:-1]) / 2, -total * _FINE * np.diff(beyond)
    zeros = total * (1 - beyond[0, :1][edges[:1] == 0])
    # Estimates of exactly 0 have a bar of their own, to the left of 0.
    edges = np.append(np.full(len(zeros), -step), edges)
    counts = np.array([np.histogram(np.where(row > 0, row, -step / 2), edges)[0] for row in estimates])
    height = 1.3 * max(curves.max(), counts.max() / 1.15, *zeros)
    mark = round_up(height / 3.3)
    scale, layers = units.factor, []
    origin = tau if step < tau / 500 else 0.0  # or the ticks would need too many digits
    x, times = (edges - origin) * scale, edges * scale
    minus = " − τ" if origin else ""
    for row, (_, name, color) in enumerate(_ROWS):
        floor, filled = row * height, np.flatnonzero(counts[row])
        tips = [
            f"{name}{minus} {f'from {number(x[i], 5)} to {number(x[i + 1], 5)}' if times[i] >= 0 else 'of exactly 0'}\n"
            + counted(counts[row, i], "study", "studies")
            for i in filled
        ]
        inset = 0.05 * step * scale
        layers += [
            f.boxes(x[filled] + inset, floor, x[filled + 1] - inset, floor + counts[row, filled], color, "", tips, 0.5),
            f.line((middles - origin) * scale, floor + curves[row], color, "" if row else f"expected in {total:,}"),
        ]
    floors, latest = height * np.arange(len(_ROWS)), (estimates[:, -1:].ravel() - origin) * scale
    colors, names = [color for _, _, color in _ROWS], [name for _, name, _ in _ROWS]
    tips = [f"{name}{minus}: {number(value, 5)}" for name, value in zip(names, latest, strict=False)]
    layers += [
        f.segments(x[0], zeros, 0, zeros, "exact"),
        f.rule("edge", y=floors, dash="solid", width=1),
        f.rule(x=(tau - origin) * scale, dash="solid", width=1.3),
        f.points(latest, floors[: len(latest)] - 0.025 * height, "ink", "this study", tips, marker="triangle", size=13),
        f.text(np.inf, floors + 0.8 * height, names, colors, anchor="left", size=16),
        f.text((tau - origin) * scale, np.inf, ["τ"], anchor="below left", size=16),
    ]
    return f.Figure(
        "estimates",
        f"Estimates from {counted(estimates.shape[1], 'study', 'studies')}",
        f.Axis(units.label(f"estimate{minus}"), x[0] - step * scale, x[-1]),
        f.Axis(
            "studies",
            -0.06 * height,
            2 * height,
            ticks={
                floor + k * mark: number(k * mark)
                for floor in floors.tolist()
                for k in (0, 1, 2)
                if k * mark < 0.9 * height
            },
            lanes=floors.tolist(),
        ),
        layers,
        alt="Two histograms under their exact curves. Every GLASS time is above τ; the iGLASS times lie on both sides.",
    )
