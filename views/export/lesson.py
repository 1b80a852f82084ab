"""A lesson as one HTML file that needs no server, and the index of a folder of them."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from iglass_core._support.checks import InputError

from ..kit.controls import Count, Number
from ..kit.scene import Scene
from ..kit.sliders import SLIDERS
from ..kit.text import Fact
from ..kit.theme import THEMES
from ..lessons.lesson_files import OWN_FILE, Lesson, Step
from ..runtime import guide
from ..runtime.computation import Computation
from ..runtime.page_files import STYLES, macros
from ..runtime.state import GUESS, LESSON, PRESENT, REVEAL, STEP, THEME, State
from .screens import Pool, Track, Work, fill, movable, serverless, slider_named

INDEX = "index.html"
_SECONDS_PER_STEP, _SECONDS_IN_ALL = 6, 90  # for the stops of the sliders; a slow step gets fewer stops


@dataclass(frozen=True)
class Course:
    """Where a lesson's file leads when it stands beside the others: the file of the lesson that follows, if any."""

    following: str = ""


def file_name(key: str) -> str:
    """The name of a shipped lesson's file in a course."""
    return f"{key}.html"


def lesson_page(state: State, course: Course | None = None) -> Work[tuple[str, bytes]]:
    """Yield the share done, then return the name and content of the file for the lesson that `state` is in."""
    if not (found := guide.current(state)):
        raise InputError("Open a lesson first, and then save it.")
    lesson, pool, tracks = found[0], Pool(), list[Track]()
    states = [_at_step(state, number) for number in range(1, len(lesson.steps) + 1)]
    for step, here, before in zip(lesson.steps, states, [None, *states], strict=False):
        tracks.append(Track(here, functools.partial(_slider, step, before), functools.partial(_kept, step), pool))
    yield from fill(tracks, min(_SECONDS_PER_STEP, _SECONDS_IN_ALL / len(tracks)))
    saved = {
        "steps": [
            {**track.saved, "asks": bool(step.explanation or step.answer), "exercise": bool(step.answer)}
            for step, track in zip(lesson.steps, tracks, strict=True)
        ],
        "title": lesson.title,
        "tolerance": guide.TOLERANCE,
        "index": course and INDEX,
        "following": course and course.following,
    }
    return f"iglass-lesson-{state.settings()[LESSON]}.html", pool.page(lesson.title, "saved/lesson", saved)


def index_page(lessons: Mapping[str, Lesson]) -> bytes:
    """The list of a course's lessons, with a link to the file of each."""
    return str(macros("offline").index({file_name(key): lesson for key, lesson in lessons.items()}, STYLES)).encode()


def _at_step(state: State, number: int) -> State:
    """A new visitor at one step. Of the uploads it has only the lesson's own file, so that no data is passed on."""
    fresh = State()
    fresh.values = {control: state.values[control] for control in (LESSON, OWN_FILE) if control in state.values}
    fresh.values[STEP] = number
    guide.enter(fresh)
    return fresh


def _slider(step: Step, before: State | None, computation: Computation) -> Number | Count | None:
    """The slider that the step names. Otherwise the first that differs from the step before, or else the first."""
    sliders = [control for control in movable(computation) if not control.more]
    sliders.sort(key=[*computation.question.controls, *SLIDERS].index)
    if step.slider:
        try:
            return slider_named(step.slider, sliders)
        except InputError as error:
            raise InputError(f"step {step.title!r:.60}: {error}") from None
    if before and before.question is computation.question:
        earlier = before.settings()
        kept = [control for control, value in computation.settings.read.items() if earlier[control] == value]
        sliders.sort(key=kept.__contains__)
    return next(iter(sliders), None)


def _kept(step: Step, state: State, computation: Computation, scene: Scene) -> dict[str, Any]:
    """One stop of a step: its screen in each theme and mode, its card before and after the reveal, and its answer."""
    state, kept = state.copy(without=[GUESS]), dict[str, Any]()
    for theme in THEMES:
        for mode in ("page", "present"):
            state.values |= {THEME: theme, PRESENT: mode == "present"}
            kept[f"{theme} {mode}"] = serverless(state, computation, scene)
    for card in ("asked", "revealed"):
        state.values[REVEAL] = card == "revealed"
        kept[card] = str(guide.card(state, computation))
    answer = scene.facts.get(step.answer)
    if isinstance(answer, Fact) and math.isfinite(answer.value):
        kept["answer"] = float(answer.value), answer.unit
    return kept
