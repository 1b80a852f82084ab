"""Walking through a lesson, or through the questions in a talk."""

import math
import re
from urllib.parse import urlencode

from markupsafe import Markup

from iglass_core._support.checks import InputError

from ..kit.numbers import read_number
from ..kit.prose import inline, names_in, prose
from ..kit.sliders import SLIDERS
from ..kit.text import Fact, Facts
from ..lessons.lesson_files import OWN, Lesson, Step, own, read_lesson, shipped
from ..registry import VIEWS
from .computation import Computation
from .page_files import macros
from .state import GUESS, GUIDANCE, HAD_FILES, LESSON, PRESENT, REVEAL, STEP, THEME, VIEW, State

#: An answer to an exercise is right within this share.
TOLERANCE = 0.05
#: What belongs to the talk as a whole, whatever a step's link says.
_OF_THE_TALK = (*GUIDANCE, THEME, PRESENT)
_UNIT_AFTER = re.compile(r"(.*?[\d⁰¹²³⁴-⁹.])\s*([^\d⁰¹²³⁴-⁹.]*)\.?", re.DOTALL)


def checked_lesson(name: str, content: bytes) -> Lesson:
    """The lesson in a file, if every step's link opens."""
    return read_lesson(name, content, State.at)


def step_state(step: Step) -> State:
    """The view and settings of a step."""
    return State.at(step.link).copy(without=(*_OF_THE_TALK, HAD_FILES))


def current(state: State) -> tuple[Lesson, Step] | None:
    """The lesson and step that the visitor is in."""
    settings = state.settings()
    if not (key := settings[LESSON]):
        return None
    lesson = own(settings) if key == OWN else shipped().get(key)
    if lesson is None:
        if key == OWN:
            raise InputError("lesson=own needs your lesson file, which you can load under Lessons")
        raise InputError(f"lesson must be one of {', '.join(shipped())}, not {key!r}")
    if settings[STEP] > len(lesson.steps):
        raise InputError(f"step must be from 1 to {len(lesson.steps)} in this lesson, not {settings[STEP]}")
    return lesson, lesson.steps[settings[STEP] - 1]


def enter(state: State) -> None:
    """Open the view and settings of the current step."""
    if found := current(state):
        kept = {control: value for control, value in state.values.items() if control in _OF_THE_TALK}
        state.open(step_state(found[1]).address())
        state.values.update(kept)


def settle(state: State) -> list[str]:
    """Make the lesson in a new address sound: leave it if it is wrong, and open its step if no view is named."""
    try:
        if current(state) and state.values.get(VIEW, "lessons") == "lessons":
            enter(state)
    except InputError as error:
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


def reveal(state: State, guess: str = "", facts: Facts | None = None) -> None:
    """Show the figure. An exercise goes back to its own settings, for which its answer is computed."""
    if found := current(state):
        if found[1].answer:
            answer = (facts or {}).get(found[1].answer)
            unit = answer.unit if isinstance(answer, Fact) else ""
            if guess and _guessed(guess, unit) is None:
                wanted = f"one number{unit and f' in {unit}'}, such as 0.25, 7/18 or 1e-6"
                raise InputError(f"Type {wanted}, or leave the box empty to see the answer.")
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


def _guessed(guess: str, unit: str) -> float | None:
    """The number that the whole of `guess` stands for. It may end in a percent sign, or in words of the `unit`."""
    if not (match := _UNIT_AFTER.fullmatch(guess)) or (value := read_number(match[1])) is None:
        return None
    if match[2] == "%" and unit != "%":
        return value / 100
    words, allowed = ({word.removesuffix("s") for word in text.lower().split()} for text in (match[2], unit))
    return value if words <= allowed else None


def _verdict(guess: str, answer: Fact) -> Markup:
    value = _guessed(guess, answer.unit)
    right = value is not None and math.isclose(value, answer.value, rel_tol=TOLERANCE, abs_tol=1e-12)
    words = "" if value is None else "Right. " if right else f"Not {guess}. "
    return Markup('<p class="verdict">{}The answer is {}.</p>').format(words, answer)


def _facts(state: State, computation: Computation) -> Facts:
    """What a step can quote: the sliders, and the view's own numbers."""
    settings = state.settings()
    return {**{slider.key: Fact(settings[slider], digits=9) for slider in SLIDERS}, **computation.scene.facts}


def _words(state: State, step: Step, computation: Computation) -> Markup | None:
    """The step's prompt or explanation, with live numbers; None where it does not fit what is now shown."""
    intended, facts = step_state(step), _facts(state, computation)
    explaining = bool(step.explanation or step.answer) and not veiled(state)
    text, answer = (step.explanation, step.answer) if explaining else (step.prompt, "")
    numbers = [name for name, fact in facts.items() if isinstance(fact, Fact) and math.isfinite(fact.value)]
    unknown = (names_in(text) - set(facts)) | ({answer} - {*numbers, ""})
    if explaining and state.question is not intended.question:
        return None
    if (explaining or unknown) and not computation.done:
        return Markup("<p>Computing…</p>")
    if (answer or unknown) and not computation.answers(intended):
        return None
    html = prose(text, {**{name: name for name in unknown}, **facts})
    if answer in numbers and isinstance(fact := facts[answer], Fact):
        html = _verdict(state.settings()[GUESS], fact) + html
    if unknown:
        html += macros("page").notices([f"No number here is called {min(unknown)}. There are: {', '.join(numbers)}."])
    return html


def card(state: State, computation: Computation) -> Markup:
    """The lesson's card above the view, or the way into the first lesson for a visitor who has just arrived."""
    if not (found := current(state)):
        return Markup() if VIEW in state.values else macros("lesson").welcome(*next(iter(shipped().items())))
    lesson, step = found
    settings = state.settings()
    key, number = settings[LESSON], settings[STEP]
    title, words = inline(step.title, _facts(state, computation)), _words(state, step, computation)
    again = urlencode({LESSON.key: key, STEP.key: number, REVEAL.key: int(settings[REVEAL])})
    return macros("lesson").card(lesson, step, number, title, words, veiled(state), again, _following(key))
