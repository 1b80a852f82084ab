"""Files on their way in. They come in pieces, since a websocket message has a size limit."""

import base64
from typing import Any

from iglass_core._support.checks import InputError

from ..kit.controls import Files, Upload


class Arrival:
    """One upload, held in memory and refused as soon as it passes its control's limits."""

    def __init__(self, control: Upload) -> None:
        self.control = control
        self._files: list[tuple[str, bytearray]] = []
        self._bytes = 0

    def add(self, pieces: list[Any]) -> None:
        """Take pieces of the form [file name, content in base64, whether it starts a file]."""
        for name, content, starts in pieces:
            if starts:
                self._files.append((str(name)[:200], bytearray()))
            data = base64.b64decode(content)
            self._bytes += len(data)
            if self._bytes > self.control.limit or not 0 < len(self._files) <= self.control.files:
                self._files = []
                raise InputError(self.control.refusal)
            self._files[-1][1].extend(data)

    @property
    def files(self) -> Files:
        return tuple((name, bytes(content)) for name, content in self._files)
