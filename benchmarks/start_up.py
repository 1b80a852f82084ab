"""Starting the library and the commands, and each export."""

import functools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from iglass.views.api import draw
from tests import driving

from .common import Row, seconds


def _serve() -> None:
    with driving.serving():
        pass


def measure() -> Iterator[Row]:
    run = functools.partial(subprocess.run, check=True, capture_output=True)
    yield Row(
        "`import iglass_core`, with Python's start", seconds(lambda: run([sys.executable, "-c", "import iglass_core"]))
    )
    yield Row("`iglass --help`", seconds(lambda: run([driving.IGLASS, "--help"])))
    yield Row("`iglass`, until it serves", seconds(_serve))
    with tempfile.TemporaryDirectory() as folder:
        result = draw(view="correction")
        for format in ("svg", "pdf", "png", "csv", "py", "html"):
            yield Row(
                f"export the correction view as .{format}",
                seconds(functools.partial(result.save, Path(folder, f"a.{format}"))),
            )
        command = [driving.IGLASS, "figure", "view=correction", "--overwrite", "-o", Path(folder, "a.svg")]
        yield Row("`iglass figure` to SVG, whole", seconds(lambda: run(command)))
