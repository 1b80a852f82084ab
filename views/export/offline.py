"""A view as one HTML file that opens offline. One slider moves through frames that are computed here."""

import json
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy as np
from bokeh.settings import settings

from iglass_core._support.checks import InputError

from ..kit.controls import Count, Number
from ..kit.text import asset
from ..runtime.computation import Computation
from ..runtime.screen import PAGE_SCRIPT, STYLES, frame, macros
from ..runtime.state import GUIDANCE, PRESENT, State

_SECONDS = 20  # slow views get fewer frames, so that saving takes about this long
_MOST_FRAMES = 60


def movable(computation: Computation) -> list[Number | Count]:
    """The sliders that affect the computation."""
    return [control for control in computation.settings.read if isinstance(control, Number | Count) and control.stops]


def offline_page(state: State, computation: Computation, key: str | None) -> Generator[float, None, tuple[str, bytes]]:
    """Yield the share done, then return the file's name and content. `key` names the slider, by default the first."""
    sliders = {slider.key: slider for slider in movable(computation)}
    if key and key not in sliders:
        raise InputError(f"the slider to keep must be one of {', '.join(sliders) or 'none here'}, not {key!r:.40}")
    slider: Any = sliders.get(key or next(iter(sliders), ""))
    state, frames, pool = state.copy(without=(*GUIDANCE, PRESENT)), {}, dict[str, int]()

    def pooled(value: Any) -> int:
        """Frames share most of their parts, so each distinct part is stored once."""
        return pool.setdefault(json.dumps(value, ensure_ascii=False), len(pool))

    first = state.settings()[slider] if slider else 0
    values: list[Any] = [first]
    for done, value in enumerate(values):
        if slider:
            state.values[slider] = value
        each, spent = Computation(state), 0.0
        while not each.done:
            started = time.perf_counter()
            each.advance(0.05)
            spent += time.perf_counter() - started
            yield (done + (each.scene.progress or 0)) / max(len(values), 3)
        shown = frame(state, each, each.scene)
        shown["regions"] = {name: pooled(html) for name, html in shown["regions"].items()}
        shown["plots"] = {name: {k: pooled(v) for k, v in parts.items()} for name, parts in shown["plots"].items()}
        shown["controls"] = {k: {"value": c.get("value"), "hidden": c["hidden"]} for k, c in shown["controls"].items()}
        frames[slider.format(value) if slider else "0"] = shown
        if slider and done == 0:
            count = int(np.clip(_SECONDS / max(spent, 1e-3), 4, min(_MOST_FRAMES, len(slider.stops))))
            spread = np.linspace(0, len(slider.stops) - 1, count).round().astype(int)
            values += [slider.stops[index] for index in spread if slider.stops[index] != first]
    saved = {
        "slider": slider and slider.key,
        "first": next(iter(frames)),
        "frames": frames,
        "pool": list(pool),
        "shell": str(macros("page").shell()),
    }
    bokeh = (Path(settings.bokehjs_path()) / "js" / "bokeh.min.js").read_text("utf-8")
    html = macros("offline").page(state.question.title, STYLES, bokeh, saved, PAGE_SCRIPT + asset("scripts/offline.js"))
    return f"iglass-{state.view.key}.html", str(html).encode()
