"""Starting the library and the commands, and each export."""

import functools
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

from iglass.views.api import draw
from tests import driving

from .common import Row, earlier, seconds


def _serve(program: str) -> None:
    with driving.serving(program=program) as server:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url).read()


def _compared(work: str, program: str, run: Callable[[str], object], target: float = 1, repeats: int = 7) -> Row:
    """The row for something that `run` does with this version's `python` or `iglass`, and any earlier version's."""
    ours, theirs = sys.executable if program == "python" else driving.IGLASS, earlier(program)
    before = theirs and seconds(lambda: run(theirs), repeats)
    return Row(work, seconds(lambda: run(ours), repeats), "earlier version", before, target)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:

        def command(*arguments: str) -> Callable[[str], object]:
            return lambda program: subprocess.run([program, *arguments], check=True, capture_output=True, cwd=folder)

        yield _compared("`import iglass_core`, with Python's start", "python", command("-c", "import iglass_core"))
        yield _compared("`iglass --help`", "iglass", command("--help"))
        yield _compared("`iglass`, until it has served the page", "iglass", _serve, 2, repeats=3)
        for format in ("svg", "pdf", "png"):
            figure = command("figure", "view=correction", "--overwrite", "-o", f"a.{format}")
            yield _compared(f"`iglass figure` to {format.upper()}, whole", "iglass", figure)
        result = draw(view="correction")
        for format in ("svg", "pdf", "png", "csv", "py", "html"):
            save = functools.partial(result.save, Path(folder, f"b.{format}"))
            yield Row(f"export the correction view as .{format}", seconds(save))
