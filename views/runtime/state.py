"""One visitor's settings, and the address that holds them."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlencode

from iglass_core._support.checks import InputError

from ..kit.controls import Choice, Control, Count, Setting, Settings, Switch, Text
from ..kit.scene import Question
from ..kit.sliders import SLIDERS
from ..kit.theme import THEMES
from ..kit.units import UNIT_CONTROLS
from ..registry import VIEWS, View

MAX_ADDRESS = 20_000

VIEW = Choice("view", "View", next(iter(VIEWS)), {key: view.name for key, view in VIEWS.items()})
THEME = Choice("theme", "Theme", "light", {name: name for name in THEMES})
PRESENT = Switch("present", "Present")
PIN = Text("pin", "Pinned setting", limit=MAX_ADDRESS // 2)
LESSON = Text("lesson", "Lesson", limit=100)
STEP = Count("step", "Step", 1, 1, 1000)
REVEAL = Switch("reveal", "Reveal")
GUESS = Text("guess", "Your answer", limit=40)
#: In an address, it says that the view had files or pasted text, which no address holds.
HAD_FILES = Switch("had_files", "Made with files")
#: Where the visitor is in a lesson.
GUIDANCE: tuple[Setting[Any], ...] = (LESSON, STEP, REVEAL, GUESS)
#: Settings of the page around the view.
FRAME: tuple[Setting[Any], ...] = (THEME, PRESENT, PIN, HAD_FILES, *GUIDANCE)


class State:
    """Holds the values that the visitor has set; every other control is at its default."""

    def __init__(self) -> None:
        self.values: dict[Setting[Any], Any] = {}
        self._memo: dict[str, tuple[Any, Any]] = {}

    @classmethod
    def at(cls, address: str) -> "State":
        """The state at an address, or a ValueError if any of it is wrong."""
        state = cls()
        if problems := state.open(address):
            raise InputError("; ".join(problems))
        return state

    @property
    def view(self) -> View:
        return VIEWS[self.values.get(VIEW, VIEW.default)]

    @property
    def question(self) -> Question:
        return self.view.questions[self.values.get(self.view.show, self.view.show.default)]

    @property
    def controls(self) -> dict[str, Control]:
        """Every control that the open view answers to, by its key in lower case."""
        own = [control for question in self.view.questions.values() for control in question.controls]
        return {control.key.lower(): control for control in (VIEW, self.view.show, *SLIDERS, *own, *FRAME)}

    @property
    def has_files(self) -> bool:
        """Whether the open question has data that stays out of the address."""
        return any(isinstance(c, Setting) and c.private and self.values.get(c) for c in self.question.controls)

    def copy(self, without: Iterable[Setting[Any]] = ()) -> "State":
        """Another state with these values, but with the controls in `without` at their defaults."""
        other, dropped = State(), set(without)
        other.values = {control: value for control, value in self.values.items() if control not in dropped}
        other._memo = dict(self._memo)
        return other

    def pinned(self) -> "State | None":
        """The state that was pinned, if any, in the unit of time that is now on show."""
        if not self.values.get(PIN):
            return None
        other = self.copy()
        other.open(self.values[PIN])
        other.values.update({control: self.settings()[control] for control in UNIT_CONTROLS})
        return other

    def settings(self) -> Settings:
        """The values at this moment."""
        return Settings({**self.question.defaults, **self.values}, self._memo)

    def set(self, texts: Iterable[tuple[str, str]]) -> list[str]:
        """Set controls from (key, text) pairs. Returns what was wrong with those that were left as they were."""
        problems = []
        for key, text in sorted(texts, key=lambda pair: pair[0].lower() != VIEW.key):
            control = self.controls.get(key.lower())
            try:
                if not isinstance(control, Setting):
                    raise InputError(f"the {self.view.key} view has no setting called {key[:40]!r}")
                self.values[control] = control.parse(text)
            except ValueError as error:
                problems.append(str(error))
        return problems

    def open(self, address: str) -> list[str]:
        """Go to an address or its query; uploads stay. Returns what was wrong with it, where defaults now stand."""
        self.values = {control: value for control, value in self.values.items() if control.private}
        if len(address) > MAX_ADDRESS:
            return [f"an address has at most {MAX_ADDRESS:,} characters"]
        query = address.partition("?")[2] if "?" in address.partition("=")[0] else address
        return self.set(parse_qsl(query, keep_blank_values=True))

    def reset(self) -> None:
        """Put the sliders and the open question's controls back where its point is visible; uploads stay."""
        for control in (*SLIDERS, *self.question.controls):
            if isinstance(control, Setting) and not control.private:
                self.values.pop(control, None)

    def address(self, *, frame: bool = True) -> str:
        """The query that `open` turns back into this state; without the page around the view unless `frame`."""
        settings, pairs = self.settings(), []
        always = {VIEW, *SLIDERS, *self.question.defaults, *([self.view.show] if len(self.view.questions) > 1 else [])}
        for control in self.controls.values():
            if isinstance(control, Setting) and not control.private and (frame or control not in FRAME):
                value = self.has_files if control is HAD_FILES else settings[control]
                if control in always or value != control.default or (control is THEME and THEME in self.values):
                    pairs.append((control.key, control.format(value)))
        return urlencode(pairs)
