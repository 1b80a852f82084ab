"""Figures for the browser.

HoloViews builds an empty Bokeh plot once for each arrangement of layers, and all visitors share it. A redraw sends
only numbers, which the page writes into that plot's data sources.
"""

import base64
import json
import threading
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the backend
import numpy as np
from bokeh.core.properties import field, value
from bokeh.document import Document
from bokeh.models import AllLabels, CustomJSHover, CustomJSTickFormatter, FixedTicker, HoverTool, NoOverlap, Range1d

from iglass_core._support.cache import cached

from ..kit.figures import DASHES, Axis, Figure, Kind, Layer, Style
from ..kit.theme import THEMES, color

FONT = "system-ui, sans-serif"
PRESENTED = 1.4  # how much larger type and lines are in presentation mode
_BOX_SIDES = {"x0": "left", "x1": "right", "y0": "bottom", "y1": "top"}
_ANY, _COLORS = [1, 2], ["#000000", "#ffffff"]  # stand-ins, which differ so that HoloViews makes columns of them
_HOLOVIEWS = threading.Lock()  # its store of options is global


@dataclass(frozen=True)
class _AxisShape:
    hidden: bool
    log: bool
    fixed: bool
    upright: bool

    @classmethod
    def of(cls, axis: Axis) -> "_AxisShape":
        return cls(axis.hidden, axis.log, axis.ticks is not None, axis.upright)


@dataclass(frozen=True)
class _LayerShape:
    kind: Kind
    style: Style
    color: str  # of a line or an area; other kinds take a colour an item
    hover: bool

    @classmethod
    def of(cls, layer: Layer) -> "_LayerShape":
        whole = layer.kind in ("line", "area")
        hover = layer.kind in ("line", "points", "boxes")
        return cls(layer.kind, layer.style, str(layer.color) if whole else "", hover)


def _element(shape: _LayerShape, theme: str, zoom: float) -> Any:
    style = shape.style
    options: dict[str, Any]
    stroke: dict[str, Any] = {"line_width": style.width * zoom, "line_dash": style.dash, "alpha": style.alpha}
    if style.dash != "solid":
        stroke["line_dash"] = " ".join(str(round(style.width * zoom * k)) for k in DASHES[style.dash])
    right, up = style.side
    match shape.kind:
        case "line":
            element, options = hv.Curve((_ANY, _ANY)), {**stroke, "color": color(shape.color, theme)}
        case "area":
            element = hv.Area((_ANY, _ANY, _ANY), vdims=["y", "y2"])
            options = {"fill_color": color(shape.color, theme), "fill_alpha": style.alpha, "line_alpha": 0}
        case "segments":
            element, options = hv.Segments((*[_ANY] * 4, _COLORS), vdims="color"), {**stroke, "color": "color"}
            options["line_cap"] = "round" if style.dash == "solid" else "butt"
        case "boxes":
            element = hv.Rectangles((*[_ANY] * 4, _COLORS), vdims="color")
            options = {"color": "color", "fill_alpha": style.alpha, "line_color": None}
        case "points":
            element = hv.Points((_ANY, _ANY, _COLORS), vdims="color")
            options = {"color": "color", "size": style.size * zoom, "alpha": style.alpha, "marker": style.marker}
            if style.marker == "ring":
                options |= {"marker": "circle", "fill_alpha": 0, "line_width": style.width * zoom}
        case "text":
            element = hv.Labels((_ANY, _ANY, ["", ""]), vdims="tip")
            options = {
                "text_font_size": f"{style.size * zoom:.0f}px",
                "text_align": ("right", "center", "left")[right + 1],
                "text_baseline": ("top", "middle", "bottom")[up + 1],
            }
    return element.opts(backend="bokeh", **options)


def _dress(plot: Any, index: int, shape: _AxisShape, theme: str, zoom: float) -> None:
    """Style the x axis (0) or the y axis (1), and name what a redraw changes."""
    name, colors = "xy"[index], THEMES[theme]
    axis, grid = (plot.xaxis, plot.yaxis)[index][0], (plot.xgrid, plot.ygrid)[index][0]
    setattr(plot, f"{name}_range", Range1d(start=1, end=2, name=f"{name}-range"))
    axis.update(name=f"{name}-axis", visible=not shape.hidden, minor_tick_line_color=None, major_tick_in=0)
    axis.update(
        axis_line_color=colors["edge"], major_tick_line_color=colors["edge"], axis_label_text_font_style="normal"
    )
    for part, size, role in (("axis_label", 14, "ink"), ("major_label", 13, "muted")):
        look = {"font": FONT, "font_size": f"{size * zoom:.0f}px", "color": colors[role]}
        axis.update(**{f"{part}_text_{key}": setting for key, setting in look.items()})
    axis.major_label_policy = NoOverlap(min_distance=3)
    if shape.fixed and not shape.log and (shape.upright or index):
        axis.update(major_label_policy=AllLabels(), tags=[round(13 * zoom)])  # the size from which the page fits them
    if shape.fixed:
        axis.update(ticker=FixedTicker(ticks=[]), major_label_orientation=np.pi / 2 * shape.upright)
    else:
        axis.ticker.desired_num_ticks = 5 if zoom == 1 else 4
    code = "return ticker.names?.get(tick) ?? window.iglassTick(tick, ticks)"
    axis.formatter = CustomJSTickFormatter(args={"ticker": axis.ticker}, code=code)
    grid.update(visible=not (shape.hidden or shape.fixed), grid_line_color=colors["grid"])


@cached
def _empty_plot(x: _AxisShape, y: _AxisShape, layers: tuple[_LayerShape, ...], theme: str, zoom: float) -> str:
    with _HOLOVIEWS:
        overlay = hv.Overlay([_element(layer, theme, zoom) for layer in layers])
        options = {"logx": x.log, "logy": y.log, "responsive": True, "show_legend": False, "show_grid": True}
        renderer = hv.renderer("bokeh").instance(webgl=False)
        plot = renderer.get_plot(overlay.opts(backend="bokeh", toolbar=None, title="", **options), doc=Document()).state
    plot.update(background_fill_color=None, border_fill_color=None, outline_line_color=None, min_border=6)
    plot.update(min_border_right=6 if x.hidden else round(28 * zoom), min_border_top=round(10 * zoom), title=None)
    for index, shape in enumerate((x, y)):
        _dress(plot, index, shape, theme, zoom)
    for index, (layer, drawn) in enumerate(zip(layers, plot.renderers, strict=True)):
        drawn.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None, hover_glyph=None)
        drawn.tags = [layer.style.room * zoom]
        drawn.data_source.name = f"layer-{index}"
        if layer.kind == "text":
            right, up = layer.style.side
            drawn.glyph.update(text_font=value(FONT), text_color=field("color"))
            drawn.glyph.update(x_offset=6 * zoom * right, y_offset=-4 * zoom * up)
    hovered = [drawn for layer, drawn in zip(layers, plot.renderers, strict=True) if layer.hover]
    tip = '<div style="white-space:pre-line;font-size:13px;color:#17202b">$index{tip}</div>'
    plot.toolbar.update(active_drag=None, active_scroll=None)
    words = CustomJSHover(code="return window.iglassTip(special_vars.glyph_view.parent.model.data_source, value)")
    plot.tools = [
        HoverTool(renderers=hovered, tooltips=tip, formatters={"$index": words}, line_policy="nearest", limit=3)
    ]
    document = Document()
    document.add_root(plot)
    return json.dumps({**document.to_json(deferred=False), "defs": []})  # the definitions of other libraries' models


def empty_plot(figure: Figure, theme: str, presented: bool) -> str:
    """The Bokeh document, as JSON, that the figure's numbers go into."""
    shapes = tuple(map(_LayerShape.of, figure.layers))
    return _empty_plot(_AxisShape.of(figure.x), _AxisShape.of(figure.y), shapes, theme, PRESENTED if presented else 1.0)


def numbers(figure: Figure, theme: str) -> dict[str, Any]:
    """What goes into the empty plot, by the name of the Bokeh model that takes it."""
    parts: dict[str, Any] = {}
    for name, axis in (("x", figure.x), ("y", figure.y)):
        parts[f"{name}-range"] = figure.span("x" if name == "x" else "y")
        ticks = None if axis.ticks is None else [[float(at), label] for at, label in axis.ticks.items()]
        parts[f"{name}-axis"] = {"label": axis.label, "ticks": ticks}
    for index, layer in enumerate(figure.placed()):
        names = _BOX_SIDES if layer.kind == "boxes" else {}
        packed = {
            names.get(k, k): base64.b64encode(np.ascontiguousarray(v, "<f8").data).decode()
            for k, v in layer.columns.items()
        }
        colors = color(layer.color, theme) if isinstance(layer.color, str) else [color(c, theme) for c in layer.color]
        parts[f"layer-{index}"] = {"columns": packed, "color": colors, "tips": list(layer.tips), "label": layer.label}
    return parts
