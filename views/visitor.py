"""One visitor's side of the server. The page sends one message at a time, and each gets one reply.

Long work goes on only while the page keeps asking for more, so it stops when the settings move on or the tab closes.
"""

import base64
import math
from typing import Any

from .controls import Button, Download, Files, Upload
from .drawing import Drawing, explain
from .frames import Frame, difference, frame
from .state import THEME, State

_SLICE = 0.1  # seconds of work between two pictures of an unfinished scene


class Visitor:
    """Has the state, the drawing in hand, and what the page was last sent."""

    def __init__(self) -> None:
        self.state = State()
        self._drawing: Drawing | None = None
        self._sent: Frame = {}
        self._notices: list[str] = []
        self._arriving: list[tuple[str, bytearray]] = []
        self._arrived = 0

    def reply(self, message: Any) -> Frame:
        """Act on a message, which is not trusted, and return what the page must change."""
        extra: Frame = {}
        try:
            extra = self._act(message) or {}
        except Exception as error:
            self._notices = [explain(error)]
        drawing = self._current().advance(_SLICE)
        try:
            new = frame(self.state, drawing, drawing.scene, self._notices)
        except Exception as error:
            new = frame(self.state, drawing, drawing.fail(error).scene, self._notices)
        change, self._sent = difference(self._sent, new), new
        return {**change, **extra, "progress": drawing.scene.progress}

    def _current(self) -> Drawing:
        if self._drawing is None or not self._drawing.answers(self.state):
            self._drawing = Drawing(self.state)
        return self._drawing

    def _act(self, message: Any) -> Frame | None:
        if message == {"more": True}:
            return None
        self._notices = []
        match message:
            case {"open": str(address)}:
                self._open(address, message)
            case {"set": dict(texts)} if len(texts) < 100:
                self._notices = self.state.set((str(key), str(text)) for key, text in texts.items())
            case {"click": str(name), "x": int(x) | float(x), "y": int(y) | float(y)} if math.isfinite(x + y):
                for figure in self._current().scene.figures:
                    if figure.name == name and figure.click:
                        self.state.values.update(figure.click(x, y))
            case {"press": str(key)}:
                return self._press(key)
            case {"upload": str(key), "pieces": list(pieces), "first": bool(first), "last": bool(last)}:
                return self._receive(key, pieces, first, last)
            case _:
                raise ValueError("The page sent a message that the server does not know. Reload the page.")
        return None

    def _open(self, address: str, message: dict[str, Any]) -> None:
        theme = self.state.values.get(THEME, "dark" if message.get("dark") else None)
        self._notices = [f"In the address, {problem}. The default is shown." for problem in self.state.open(address)]
        if theme:
            self.state.values.setdefault(THEME, theme)
        if message.get("blank"):
            self._sent = {}

    def _press(self, key: str) -> Frame | None:
        control = self.state.controls.get(key.lower())
        if isinstance(control, Download):
            return _download(*control.make(self.state.settings()))
        if isinstance(control, Button):
            self.state.values.update(control.press(self.state.settings()))
        return None

    def _receive(self, key: str, pieces: list[Any], first: bool, last: bool) -> Frame | None:
        """Take the next pieces of an upload: [name, base64 content, whether it starts a file]."""
        control = self.state.controls.get(key.lower())
        if first:
            self._arriving, self._arrived = [], 0
        if not isinstance(control, Upload):
            return {"refused": True}
        for name, content, starts in pieces:
            if starts:
                self._arriving.append((str(name)[:200], bytearray()))
            data = base64.b64decode(content)
            self._arrived += len(data)
            if self._arrived > control.limit or not 0 < len(self._arriving) <= control.files:
                self._arriving = []
                self._notices = [f"The upload was refused. {control.label}: {control.limits}."]
                return {"refused": True}
            self._arriving[-1][1].extend(data)
        if last:
            files: Files = tuple((name, bytes(content)) for name, content in self._arriving)
            self.state.values[control], self._arriving = files, []
        return None


def _download(name: str, content: bytes) -> Frame:
    return {"download": {"name": name, "content": base64.b64encode(content).decode()}}
