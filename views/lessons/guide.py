"""Walking through a lesson, or through the questions in a talk."""

import math
import re
from urllib.parse import urlencode

from markupsafe import Markup

from iglass_core._support.checks import InputError

from ..kit.prose import prose
from ..kit.sliders import SLIDERS
from ..kit.text import PLACEHOLDER, Fact, Facts
from ..registry import VIEWS
from ..runtime.computation import Computation
from ..runtime.screen import macros
from ..runtime.state import GUESS, GUIDANCE, LESSON, PRESENT, REVEAL, STEP, THEME, VIEW, State
from .lesson_files import OWN, Lesson, Step, own, shipped

#: An answer to an exercise is right within this share.
TOLERANCE = 0.05


def current(state: State) -> tuple[Lesson, Step] | None:
    """The lesson and step that the visitor is in."""
    settings = state.settings()
    if not (key := settings[LESSON]):
        return None
    lesson = own(settings) if key == OWN else shipped().get(key)
    if lesson is None:
        wanted = "a lesson file: load it under Lessons" if key == OWN else f"one of {', '.join(shipped())}"
        raise InputError(f"lesson={key} needs {wanted}")
    if settings[STEP] > len(lesson.steps):
        raise InputError(f"step must be from 1 to {len(lesson.steps)} in this lesson, not {settings[STEP]}")
    return lesson, lesson.steps[settings[STEP] - 1]


def enter(state: State) -> None:
    """Open the view and settings of the current step."""
    if found := current(state):
        kept = {control: value for control, value in state.values.items() if control in (*GUIDANCE, THEME, PRESENT)}
        state.open(found[1].link)
        state.values.update(kept)


def settle(state: State) -> list[str]:
    """Make the lesson in a new address sound: leave it if it is wrong, and open its step if no view is named."""
    try:
        if current(state) and state.values.get(VIEW, "lessons") == "lessons":
            enter(state)
    except ValueError as error:
        leave(state)
        return [str(error)]
    return []


def leave(state: State) -> None:
    for control in GUIDANCE:
        state.values.pop(control, None)


def veiled(state: State) -> bool:
    """Whether the figure waits for a prediction."""
    found = current(state)
    return bool(found and (found[1].explanation or found[1].answer) and not state.settings()[REVEAL])


def reveal(state: State, guess: str = "") -> None:
    """Show the figure. An exercise goes back to its own settings, for which its answer is computed."""
    if found := current(state):
        if found[1].answer:
            if guess and math.isnan(_number(guess)):
                raise InputError("Type one number, such as 0.25, or leave the box empty to see the answer.")
            enter(state)
        state.values.update({REVEAL: True, GUESS: GUESS.parse(guess)})


def move(state: State, by: int) -> None:
    """One press of a clicker: through the lesson, or else through all questions."""
    if not (found := current(state)):
        places = [(view, key) for view in VIEWS.values() for key in view.questions]
        view, key = places[(places.index((state.view, state.question.key)) + by) % len(places)]
        state.values.update({VIEW: view.key, view.show: key})
    elif by > 0 and veiled(state):
        reveal(state)
    elif 1 <= (step := state.settings()[STEP] + by) <= len(found[0].steps):
        state.values.update({STEP: step, REVEAL: by < 0, GUESS: ""})
        enter(state)
    elif by > 0 and (following := _following(state.settings()[LESSON])):
        leave(state)
        state.values[LESSON] = following
        enter(state)


def _following(key: str) -> str:
    """The shipped lesson after this one, if any."""
    keys = list(shipped())
    return keys[keys.index(key) + 1] if key in keys[:-1] else ""


def _number(guess: str) -> float:
    """The number or fraction that starts `guess`, or NaN. A comma marks decimals unless it could mark thousands."""
    text = guess.replace("−", "-").partition(" ")[0].removesuffix("%")
    text = text.replace(",", "" if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text) else ".")
    above, slash, below = text.partition("/")
    try:
        return float(above) / float(below if slash else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def _verdict(guess: str, answer: Fact) -> str:
    if math.isnan(value := _number(guess)):
        return ""
    return "Right. " if math.isclose(value, answer.value, rel_tol=TOLERANCE, abs_tol=1e-12) else f"Not {guess}. "


def _explanation(state: State, step: Step, computation: Computation) -> Markup | None:
    """The step's explanation with live numbers; None where the visitor has gone somewhere that it does not fit."""
    settings, intended = state.settings(), State.at(step.link)
    if state.question is not intended.question or (
        step.answer and computation.done and not computation.answers(intended)
    ):
        return None
    facts: Facts = {**{s.key: Fact(settings[s], digits=9) for s in SLIDERS}, **computation.scene.facts}
    if not computation.done:
        return Markup("<p>Computing…</p>")
    html = prose(step.explanation, facts)
    unknown = {*PLACEHOLDER.findall(html), step.answer} - {*facts, ""}
    if unknown and not computation.answers(intended):
        return None
    if isinstance(answer := facts.get(step.answer), Fact):
        html = (
            Markup('<p class="verdict">{}The answer is {}.</p>').format(_verdict(settings[GUESS], answer), answer)
            + html
        )
    if unknown:
        html += macros("page").notices([f"No number here is called {min(unknown)}. There are: {', '.join(facts)}."])
    return html


def panel(state: State, computation: Computation) -> Markup:
    """The lesson's card above the view."""
    found = current(state)
    if not found:
        return Markup()
    lesson, step = found
    settings, hidden = state.settings(), veiled(state)
    key, number = settings[LESSON], settings[STEP]
    body = (
        prose(step.prompt)
        if hidden or not (step.explanation or step.answer)
        else _explanation(state, step, computation)
    )
    again = urlencode({LESSON.key: key, STEP.key: number, REVEAL.key: 1})
    return macros("lesson").card(lesson, step, number, body, hidden, again, _following(key))
