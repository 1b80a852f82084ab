"""The answer to one question at one setting, computed a piece at a time."""

import logging
import time

from iglass_core._support.checks import InputError

from ..kit.controls import Choice, Setting
from ..kit.scene import Scene
from ..kit.sliders import SLIDERS
from .state import FRAME, State

_LOG = logging.getLogger(__name__)
_SWITCHED = ("off", "on")


class Computation:
    """`scene` is the fullest scene so far, and `problem` says why there is none."""

    def __init__(self, state: State) -> None:
        self.question, self.settings = state.question, state.settings()
        self.scene, self.problem, self.done = Scene("", progress=0.0), "", False
        self._values = {control: value for control, value in state.values.items() if control not in FRAME}
        self._scenes = self.question.scenes(self.settings)

    def answers(self, state: State) -> bool:
        """Whether this is still the computation that `state` asks for."""
        if state.question is not self.question:
            return False
        now = state.settings()
        unread = () if self.done else [c for c in {*self._values, *state.values} if c not in FRAME]
        return all(now[control] == value for control, value in self.settings.read.items()) and all(
            self._values.get(control) == state.values.get(control) for control in unread
        )

    def advance(self, seconds: float = float("inf")) -> "Computation":
        """Compute for about that long, or to the end."""
        deadline = time.perf_counter() + seconds
        try:
            while not self.done:
                self.scene = next(self._scenes)
                self.done = self.scene.progress is None
                if time.perf_counter() + self.scene.wait > deadline:
                    break
        except Exception as error:
            self.fail(error)
        return self

    def describe(self, beside: "Computation | None" = None) -> str:
        """The settings that this depends on, in words; of its own, only those that differ from `beside`'s."""
        words = []
        for control in (*SLIDERS, *self.question.controls):
            if isinstance(control, Setting) and (value := self.settings.read.get(control, "")) not in ("", ()):
                unchanged = beside.settings.read.get(control, value) == value if beside else value == control.default
                if unchanged and control not in SLIDERS and (beside or not value):
                    continue
                text = control.options[value] if isinstance(control, Choice) else control.format(value)
                text = _SWITCHED[value] if isinstance(value, bool) else text if len(text) < 200 else f"{text[:200]}…"
                words.append(f"{control.label} = {text}" if control in SLIDERS else f"{control.label}: {text}")
        return "; ".join(words) or "The default settings"

    def fail(self, error: Exception) -> "Computation":
        """End with a message in place of a scene."""
        self.scene, self.problem, self.done = Scene(""), explain(error), True
        return self


def explain(error: Exception) -> str:
    """What to tell the visitor. A ValueError is about their input; anything else is our fault, and is logged."""
    if isinstance(error, ValueError):
        return str(error)
    _LOG.error("A request failed", exc_info=error)
    return "This failed through a fault in iGLASS Explorer. The server's log has the details."


def finished(state: State) -> Computation:
    """The whole computation for `state`, or a ValueError."""
    computation = Computation(state).advance()
    if computation.problem:
        raise InputError(computation.problem)
    return computation
