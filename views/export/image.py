"""A figure as SVG, PDF or PNG, drawn by Matplotlib with real text."""

import io
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..kit.figures import DASHES, Figure, Layer
from ..kit.text import number
from ..kit.theme import THEMES, color

_POINT = 0.75  # points a pixel
_MARKERS = {"circle": "o", "ring": "o", "square": "s", "diamond": "D", "triangle": "^"}
_COLORS = THEMES["light"]
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "iglass",
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a label with dollar signs is still just a label
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": _COLORS["edge"],
    "text.color": _COLORS["ink"],
}
_MATPLOTLIB = threading.Lock()  # its settings are global


def _colors(layer: Layer) -> list[str]:
    roles = [layer.color] * len(layer) if isinstance(layer.color, str) else layer.color
    return [color(role, "light") for role in roles]


def _stroke(layer: Layer) -> dict[str, Any]:
    style = layer.style
    dashes = (0, DASHES[style.dash]) if style.dash in DASHES else "solid"
    return {"linewidth": style.width * _POINT, "linestyle": dashes, "alpha": style.alpha}


def _draw(axes: Axes, layer: Layer, order: int) -> None:
    columns, colors, style = layer.columns, _colors(layer), layer.style
    if layer.kind == "line":
        axes.plot(columns["x"], columns["y"], color=colors[0], zorder=order, **_stroke(layer))
    elif layer.kind == "area":
        corners = np.column_stack([columns["x"], columns["y"]])
        outlines = np.split(corners, np.flatnonzero(np.isnan(corners).any(axis=1)))
        shapes = [outline[np.isfinite(outline).all(axis=1)] for outline in outlines]
        axes.add_collection(PolyCollection(shapes, facecolors=colors[0], alpha=style.alpha, zorder=order))
    elif layer.kind == "segments":
        ends = np.column_stack([columns[name] for name in ("x0", "y0", "x1", "y1")]).reshape(-1, 2, 2)
        cap = "round" if style.dash == "solid" else "butt"
        axes.add_collection(LineCollection(list(ends), colors=colors, capstyle=cap, zorder=order, **_stroke(layer)))
    elif layer.kind == "boxes":
        corners = np.column_stack([columns[name] for name in ("x0", "y0", "x1", "y0", "x1", "y1", "x0", "y1")])
        shapes = list(corners.reshape(-1, 4, 2))
        axes.add_collection(PolyCollection(shapes, facecolors=colors, alpha=style.alpha, zorder=order))
    elif layer.kind == "points":
        ring, size = style.marker == "ring", style.size * _POINT * (0.6 if style.marker == "diamond" else 1)
        paint: dict[str, Any] = {"facecolors": "none", "edgecolors": colors} if ring else {"facecolors": colors}
        paint |= {"marker": _MARKERS[style.marker], "linewidths": style.width * _POINT * ring, "alpha": style.alpha}
        axes.scatter(columns["x"], columns["y"], size**2, zorder=order, **paint)
    else:
        right, up = style.side
        place = {"ha": ("right", "center", "left")[right + 1], "va": ("top", "center_baseline", "bottom")[up + 1]}
        look = {"textcoords": "offset points", "size": style.size * _POINT, "zorder": order, **place}
        for x, y, words, ink in zip(columns["x"], columns["y"], layer.tips, colors, strict=True):
            axes.annotate(words, (x, y), (4.5 * right, 3 * up), color=ink, **look)  # type: ignore[arg-type]


def _key(layer: Layer) -> Patch | Line2D:
    """The layer's entry in the legend."""
    ink, style = _colors(layer)[0], layer.style
    if layer.kind in ("area", "boxes"):
        return Patch(facecolor=ink, alpha=max(style.alpha, 0.25))
    if layer.kind == "points":
        face = "none" if style.marker == "ring" else ink
        return Line2D([], [], linestyle="none", marker=_MARKERS[style.marker], color=ink, markerfacecolor=face)
    return Line2D([], [], color=ink, **_stroke(layer))


def _frame(axes: Axes, figure: Figure) -> None:
    axes.set(xscale="log" if figure.x.log else "linear", yscale="log" if figure.y.log else "linear")
    axes.set(xlim=figure.span("x"), ylim=figure.span("y"), xlabel=figure.x.label, ylabel=figure.y.label)
    for spec, axis, side in ((figure.x, axes.xaxis, "bottom"), (figure.y, axes.yaxis, "left")):
        axis.set_visible(not spec.hidden)
        axes.spines[side].set_visible(not spec.hidden)
        axis.set_minor_locator(ticker.NullLocator())
        if spec.ticks is None:
            axis.set_major_formatter(lambda tick, _: number(tick, 10))
            axis.grid(color=_COLORS["grid"])
        else:
            axis.set_major_locator(ticker.FixedLocator(list(spec.ticks)))
            axis.set_major_formatter(ticker.FixedFormatter(list(spec.ticks.values())))
            axis.set_tick_params(labelrotation=90 * spec.upright, labelsize=10)


def picture(figure: Figure, format: str, caption: Sequence[str], size: tuple[float, float] = (9, 6)) -> bytes:
    """The figure, `size` inches large, above the paragraphs of `caption`. The page grows to hold every label."""
    with _MATPLOTLIB, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # SVG keeps the letter, for the viewer's own fonts
        canvas = Canvas(size, layout="constrained")
        axes = canvas.add_subplot()
        _frame(axes, figure)
        for order, layer in enumerate(figure.placed(), start=1):
            if len(layer):
                _draw(axes, layer, order)
        canvas.suptitle("\n".join(textwrap.wrap(figure.title, int(9 * size[0]))), x=0.01, ha="left", weight="bold")
        if labels := [layer.label for layer in figure.legend]:
            across = max(1, int(size[0] // (0.7 + 0.08 * max(map(len, labels)))))
            keys = list(map(_key, figure.legend))
            axes.legend(keys, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=across, frameon=False, fontsize=10)
        if scale := figure.scale:
            norm = (LogNorm if scale.log else Normalize)(scale.low, scale.high)
            shades = ScalarMappable(norm, LinearSegmentedColormap.from_list("", scale.palette))
            marks = ticker.FuncFormatter(lambda tick, _: number(tick))
            narrow = scale.log and scale.high < 100 * scale.low
            ticks = ticker.LogLocator(subs=(1, 2, 5)) if narrow else None
            canvas.colorbar(shades, ax=axes, label=scale.label, format=marks, aspect=30, ticks=ticks).minorticks_off()
        lines = [line for paragraph in caption for line in textwrap.wrap(paragraph, int(14.5 * size[0]))]
        canvas.text(0.01, -0.01, "\n".join(lines), va="top", size=9, color=_COLORS["muted"], linespacing=1.4)
        file = io.BytesIO()
        canvas.savefig(file, format=format, dpi=200, bbox_inches="tight", pad_inches=0.15)
    return file.getvalue()
