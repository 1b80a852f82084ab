"""A frame is all that the page shows at one moment: regions of HTML, the controls' values, and the plots' numbers."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jinja2
from markupsafe import Markup

from ..kit import text
from ..kit.controls import Control, Count, Number, Setting, Settings, Upload
from ..kit.prose import prose
from ..kit.scene import Action, Question, Scene
from ..kit.sliders import SLIDERS
from ..kit.theme import style_sheet
from ..registry import VIEWS
from . import bokeh_plots
from .computation import Computation
from .state import PRESENT, THEME, State

Frame = dict[str, Any]
PAGE_SCRIPT = "\n".join(text.asset(f"scripts/{name}.js") for name in ("plots", "controls", "page"))
STYLES = style_sheet() + text.asset("page.css")


_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(text.ASSETS / "templates"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_JINJA.filters.update(number=text.number, symbol=text.symbol, explained=text.explained, prose=prose)
_JINJA.globals.update(glossary=text.GLOSSARY, filled=text.filled)
_JINJA.tests["action"] = lambda cell: isinstance(cell, Action)


def macros(name: str) -> Any:
    """The macros of a template in assets/templates."""
    return _JINJA.get_template(f"{name}.html").module


@functools.cache
def _fixed_regions(question: Question, view_key: str) -> dict[str, Markup]:
    """The regions that no setting changes."""
    page, view = macros("page"), VIEWS[view_key]
    method = text.asset(f"methods/{question.method}.md") if question.method else ""
    sections = [(name, list(views)) for name, views in itertools.groupby(VIEWS.values(), lambda view: view.section)]
    leading = [c for c in question.controls if isinstance(c, Number | Count) and c.stops and not c.more]
    return {
        "nav": page.nav(sections, view),
        "sliders": macros("controls").group(SLIDERS),
        "leading": macros("controls").group(leading),
        "controls": macros("controls").own([control for control in question.controls if control not in leading]),
        "head": page.head(view, question),
        "method": page.method(prose(method), text.terms_in(f"{question.title} {method}")),
    }


def _control(control: Control, settings: Settings, computation: Computation) -> dict[str, Any]:
    shown: dict[str, Any] = {"hidden": control.when is not None and not control.when(settings)}
    if isinstance(control, Setting):
        shown["value"] = control.format(settings[control])
        shown["idle"] = (
            control not in computation.settings.read and not computation.problem and not isinstance(control, Upload)
        )
    if isinstance(control, Number | Count):
        shown["stops"] = [control.format(stop) for stop in control.stops]  # type: ignore[arg-type]
    return shown


def _only_tables(scene: Scene, row: str) -> bool:
    return set(row.split()) <= {table.name for table in scene.tables}


def _heights(scene: Scene) -> list[str]:
    """The rows share the board equally, except that a table with a row to itself takes only what it needs."""
    names = [set(row.split()) for row in scene.rows]
    fitted = [_only_tables(scene, row) and names.count(set(row.split())) == 1 for row in scene.rows]
    return ["fit-content(45%)" if fits else "minmax(0,1fr)" for fits in fitted]


def frame(state: State, computation: Computation, scene: Scene, notices: Sequence[str] = ()) -> Frame:
    """The page for `state`, showing `scene`."""
    page, settings = macros("page"), state.settings()
    theme, presented = settings[THEME], settings[PRESENT]
    if presented and scene.figures:  # a table with a row to itself gives its room to the figures
        scene = replace(scene, layout=[row for row in scene.rows if not _only_tables(scene, row)])
    placed = {name for row in scene.rows for name in row.split()}
    regions = {
        **_fixed_regions(state.question, state.view.key),
        "notices": page.notices(notices),
        "sentence": page.sentence(scene, computation.problem),
        "board": page.board(scene, placed, _heights(scene)),
        "below": page.below([table for table in scene.tables if table.name not in placed], scene),
        **{f"caption-{figure.name}": page.caption(figure) for figure in scene.figures},
        **{f"table-{table.name}": page.table(table) for table in scene.tables if table.name in placed},
    }
    drawn = {
        figure.name: {
            "document": bokeh_plots.empty_plot(figure, theme, presented and scene.screens == 1),
            "alt": f"{figure.title}. {figure.alt}",
            **bokeh_plots.numbers(figure, theme),
        }
        for figure in scene.figures
    }
    return {
        "page": {
            "theme": theme,
            "present": presented,
            "title": state.question.title,
            "address": state.address(),
            "unmoved": [slider.key for slider in SLIDERS if slider not in state.values],
        },
        "regions": {name: str(html) for name, html in regions.items()},
        "controls": {c.key: _control(c, settings, computation) for c in (*SLIDERS, *state.question.controls)},
        "plots": drawn,
        "progress": scene.progress,
    }


def difference(old: Frame, new: Frame) -> Frame:
    """The part of `new` that a page showing `old` lacks."""

    def changed(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in now.items() if before.get(key) != value}

    def plot(name: str) -> dict[str, Any]:
        before, now = old.get("plots", {}).get(name, {}), new["plots"][name]
        return changed(before, now) if before.get("document") == now["document"] else now

    parts = {part: changed(old.get(part, {}), new[part]) for part in ("regions", "controls")}
    return {**new, **parts, "plots": {name: plot(name) for name in new["plots"]}}
