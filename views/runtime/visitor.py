"""One visitor's side of the server. The page sends one message at a time, and each gets one reply.

Long work goes on only while the page keeps asking for more, so it stops when the settings move on or the tab closes.
"""

import base64
import math
import time
from collections.abc import Generator
from typing import Any

from iglass_core._support.checks import InputError

from ..export.files import figure_file
from ..export.offline import movable, offline_page
from ..kit.controls import Button, Download, Upload
from ..kit.scene import Scene
from ..kit.sliders import SLIDERS
from ..lessons import guide
from ..lessons.lesson_files import shipped
from .computation import Computation, explain
from .pinning import with_pinned
from .screen import Frame, difference, frame, macros
from .state import HAD_FILES, LESSON, PIN, PRESENT, THEME, VIEW, State
from .uploads import Arrival

_FIRST_SLICE = 0.015  # seconds of work before the first picture of an unfinished scene
_SLICE = 0.08  # and between two later ones
File = tuple[str, bytes]


class Visitor:
    """Has the state, the work in hand, and what the page was last sent."""

    def __init__(self) -> None:
        self.state = State()
        self._computation: Computation | None = None
        self._pinned: Computation | None = None
        self._saving: Generator[float, None, File] | None = None
        self._arrival: Arrival | None = None
        self._notices: list[str] = []
        self._sent: Frame = {}

    def reply(self, message: Any) -> Frame:
        """Act on a message, which is not trusted, and return what the page must change."""
        extra: Frame = {}
        more = message == {"more": True}
        try:
            if not more:
                self._notices = []
                extra = _download(self._act(message))
            extra |= self._save_more(_SLICE if more else 0)
        except Exception as error:
            self._notices, extra = [explain(error)], {"refused": True}
        computation = self._current().advance(_SLICE if more else _FIRST_SLICE)
        try:
            new = self._frame(computation)
        except Exception as error:
            guide.leave(self.state)
            new = self._frame(computation.fail(error))
        change, self._sent = difference(self._sent, new), new
        return {**change, **extra}

    def _current(self) -> Computation:
        if self._computation is None or not self._computation.answers(self.state):
            self._computation = Computation(self.state)
        return self._computation

    def _scene(self, computation: Computation) -> Scene:
        """The computation's scene, with the pinned one if that is of the same question."""
        pinned = self.state.pinned()
        if pinned is None or pinned.question is not computation.question or computation.problem:
            return computation.scene
        if self._pinned is None or not self._pinned.answers(pinned):
            self._pinned = Computation(pinned)
        return with_pinned(computation, self._pinned.advance(_FIRST_SLICE))

    def _frame(self, computation: Computation) -> Frame:
        scene, lesson = self._scene(computation), guide.panel(self.state, computation)
        shown = frame(self.state, computation, scene, self._notices)
        shown["page"] |= {"guided": bool(lesson), "veiled": guide.veiled(self.state)}
        if VIEW not in self.state.values:
            lesson = macros("lesson").welcome(*next(iter(shipped().items())))
        keep = macros("page").keep(bool(scene.aside), movable(computation)) if scene.figures else ""
        shown["regions"] |= {"lesson": str(lesson), "keep": str(keep)}
        return shown

    def _act(self, message: Any) -> File | None:
        state = self.state
        match message:
            case {"open": str(address)}:
                self._open(address, message)
            case {"set": dict(texts)} if len(texts) < 100:
                self._notices = state.set((str(key), str(text)) for key, text in texts.items())
                if not state.settings()[LESSON] or texts.get(VIEW.key) == "lessons":
                    guide.leave(state)
                self._notices += guide.settle(state)
            case {"click": str(name), "x": int(x) | float(x), "y": int(y) | float(y)} if math.isfinite(x + y):
                for figure in self._current().scene.figures:
                    if figure.name == name and figure.click:
                        state.values.update(figure.click(x, y))
            case {"press": str(key)}:
                control = state.controls.get(key.lower())
                if isinstance(control, Button):
                    state.values.update(control.press(state.settings()))
                return control.make(state.settings()) if isinstance(control, Download) else None
            case {"action": str(label)}:
                for action in self._current().scene.actions:
                    if action.label == label:
                        self._notices = state.set(action.texts.items())
            case {"upload": str(key), "pieces": list(pieces), "first": bool(first), "last": bool(last)}:
                self._receive(key, pieces, first, last)
            case {"step": 1 | -1 as by}:
                guide.move(state, by)
            case {"reveal": str(guess)}:
                guide.reveal(state, guess.strip())
            case {"reset": True}:
                state.reset()
                guide.enter(state)
            case {"pin": bool(pin)}:
                state.values[PIN] = PIN.parse(state.address(frame=False) if pin else "")
            case {"export": str(format), "figure": str(name)}:
                return figure_file(state, self._current(), self._scene(self._current()), name, format)
            case {"save": str(slider)}:
                self._saving = offline_page(state, self._current(), slider)
            case _:
                raise InputError("The page sent a message that the server does not know. Reload the page.")
        return None

    def _open(self, address: str, message: dict[str, Any]) -> None:
        """Go to an address. The theme stays unless it names one; so does presenting, unless the browser went back."""
        staying = (THEME,) if message.get("back") else (THEME, PRESENT)
        kept = {control: value for control, value in self.state.values.items() if control in staying}
        problems = self.state.open(address)
        self.state.values = ({THEME: "dark"} if message.get("dark") else {}) | kept | self.state.values
        for slider in SLIDERS:  # an address has all five, and the tab's history says which the visitor never moved
            if slider.key in message.get("unmoved", ()) and self.state.values.get(
                slider
            ) == self.state.question.defaults.get(slider, slider.default):
                del self.state.values[slider]
        problems += guide.settle(self.state)
        self._notices = [f"In the address, {problem}. The default is shown." for problem in problems]
        if self.state.values.pop(HAD_FILES, False) and not self.state.has_files:
            self._notices.append(
                "This address was made with files or pasted text, which it cannot hold. Load them again."
            )
        if message.get("blank"):
            self._sent = {}

    def _receive(self, key: str, pieces: list[Any], first: bool, last: bool) -> None:
        control = self.state.controls.get(key.lower())
        arrival, self._arrival = Arrival(control) if first and isinstance(control, Upload) else self._arrival, None
        if arrival is None or arrival.control is not control:
            raise InputError("The upload was interrupted. Choose the files again.")
        arrival.add(pieces)
        if last:
            self.state.values[arrival.control] = arrival.files
        else:
            self._arrival = arrival

    def _save_more(self, seconds: float) -> Frame:
        """Go on with the page that is being saved, if any."""
        saving, self._saving, deadline = self._saving, None, time.perf_counter() + seconds
        try:
            while saving:
                share = next(saving)
                if time.perf_counter() > deadline:
                    self._saving = saving
                    return {"progress": share}
        except StopIteration as finished:
            return _download(finished.value)
        return {}


def _download(file: File | None) -> Frame:
    return {"download": {"name": file[0], "content": base64.b64encode(file[1]).decode()}} if file else {}
