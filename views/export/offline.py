"""A view as one HTML file that opens offline. One slider moves through screens that are computed here."""

import json
import time
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from bokeh.settings import settings

from iglass_core._support.checks import InputError

from ..kit.controls import Count, Number
from ..kit.scene import Action, Scene, Table
from ..runtime.computation import Computation
from ..runtime.page_files import STYLES, macros, script
from ..runtime.pinning import with_pinned
from ..runtime.screen import Screen, compose
from ..runtime.state import GUIDANCE, PRESENT, State

T = TypeVar("T")
#: Work that yields the share done, and then returns its result.
Steps = Generator[float, None, T]

_SECONDS = 20  # slow views get fewer screens, so that saving takes about this long
_FEWEST_SCREENS, _MOST_SCREENS = 4, 60
_NEED_A_SERVER = ("nav", "example")  # regions


def movable(computation: Computation) -> list[Number | Count]:
    """The sliders that affect the computation."""
    return [control for control in computation.settings.read if isinstance(control, Number | Count) and control.stops]


def run_to_end(steps: Steps[T]) -> T:
    """The result of the work, with no word of its progress."""
    try:
        while True:
            next(steps)
    except StopIteration as done:
        return done.value


def _plain_table(table: Table) -> Table:
    """A button in a table becomes its label, such as a split's number. A column of links to other views is left out."""
    links = {k for row in table.rows for k, cell in enumerate(row) if isinstance(cell, Action) and cell.view}
    rows = [
        [c.label if isinstance(c, Action) else c for k, c in enumerate(row) if k not in links] for row in table.rows
    ]
    return replace(table, header=[name for k, name in enumerate(table.header) if k not in links], rows=rows)


def without_buttons(scene: Scene) -> Scene:
    """The scene without anything that would need a server to answer a click."""
    figures, tables = [replace(figure, click=None) for figure in scene.figures], list(map(_plain_table, scene.tables))
    return replace(scene, figures=figures, tables=tables, actions=(), cards=(), hint="")


def _finish(computation: Computation, before: int, total: int) -> Steps[float]:
    """Compute one of `total` screens, after `before` others. Returns the seconds that the work itself took."""
    spent = 0.0
    while not computation.done:
        started = time.perf_counter()
        computation.advance(0.05)
        spent += time.perf_counter() - started
        yield (before + (computation.scene.progress or 0)) / total
    return spent


def _other_stops(slider: Any, first: float, seconds_each: float) -> list[Any]:
    """As many of the slider's stops as there is time for, spread evenly."""
    count = int(np.clip(_SECONDS / max(seconds_each, 1e-3), _FEWEST_SCREENS, min(_MOST_SCREENS, len(slider.stops))))
    spread = np.linspace(0, len(slider.stops) - 1, count).round().astype(int)
    return [slider.stops[index] for index in spread if slider.stops[index] != first]


def _pooled(screen: Screen, pool: dict[str, int]) -> Screen:
    """The screen with each of its parts as an index into `pool`. Screens share most parts, so each is stored once."""

    def indices(parts: dict[str, Any]) -> dict[str, int]:
        return {name: pool.setdefault(json.dumps(part, ensure_ascii=False), len(pool)) for name, part in parts.items()}

    return {
        "page": screen["page"],
        "regions": indices({name: html for name, html in screen["regions"].items() if name not in _NEED_A_SERVER}),
        "controls": indices(screen["controls"]),
        "plots": {name: indices(parts) for name, parts in screen["plots"].items()},
    }


def offline_page(state: State, computation: Computation, key: str | None) -> Steps[tuple[str, bytes]]:
    """Yield the share done, then return the file's name and content. `key` names the slider, by default the first.

    Every screen, and any pinned result, is computed to its end, also where the page's own run was stopped.
    """
    sliders = {slider.key: slider for slider in movable(computation)}
    if key and key not in sliders:
        raise InputError(f"the slider to keep must be one of {', '.join(sliders) or 'none here'}, not {key!r:.40}")
    slider: Any = sliders.get(key or next(iter(sliders), ""))
    state, screens, pool = state.copy(without=(*GUIDANCE, PRESENT)), {}, dict[str, int]()
    snapshot = state.pinned()
    pinned = Computation(snapshot) if snapshot and snapshot.question is state.question else None
    if pinned:
        yield from _finish(pinned, 0, _MOST_SCREENS)
    values = [state.settings()[slider] if slider else 0]
    for done, value in enumerate(values):
        if slider:
            state.values[slider] = value
        each = Computation(state)
        seconds = yield from _finish(each, done, max(len(values), _FEWEST_SCREENS))
        scene = with_pinned(each, pinned) if pinned and not each.problem else each.scene
        screens[slider.format(value) if slider else "0"] = _pooled(compose(state, each, without_buttons(scene)), pool)
        if slider and done == 0:
            values += _other_stops(slider, value, seconds)
    saved = {
        "slider": slider and slider.key,
        "first": next(iter(screens)),
        "screens": screens,
        "pool": list(pool),
        "shell": str(macros("page").shell()),
    }
    bokeh = (Path(settings.bokehjs_path()) / "js" / "bokeh.min.js").read_text("utf-8")
    html = macros("offline").page(state.question.title, STYLES, bokeh, saved, script("offline"))
    return f"iglass-{state.view.key}.html", str(html).encode()
