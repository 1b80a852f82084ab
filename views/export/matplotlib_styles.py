"""A layer's style in Matplotlib's terms. `point` is the size, in points, of one of the style's pixels."""

from typing import Any

from ..kit.figures import DASHES, Style

POINT = 0.75
MARKERS = {"circle": "o", "ring": "o", "square": "s", "diamond": "D", "triangle": "^"}


def stroke(style: Style, point: float) -> dict[str, Any]:
    """The options of a line."""
    dashes = (0, DASHES[style.dash]) if style.dash in DASHES else "solid"
    return {"linewidth": style.width * point, "linestyle": dashes, "alpha": style.alpha}


def marker_area(style: Style, point: float) -> float:
    """In square points. Matplotlib measures a diamond along its side."""
    return (style.size * point * (0.6 if style.marker == "diamond" else 1)) ** 2


def alignment(style: Style) -> dict[str, Any]:
    """The options that put a text on its side of its point."""
    right, up = style.side
    return {
        "horizontalalignment": ("right", "center", "left")[right + 1],
        "verticalalignment": ("top", "center_baseline", "bottom")[up + 1],
    }
