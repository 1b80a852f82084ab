"""The views from a script or a notebook."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iglass_core._support.checks import InputError

from .export import files
from .kit.controls import Upload
from .kit.data import Data
from .kit.scene import Scene
from .kit.text import plain
from .runtime.computation import Computation, finished
from .runtime.pinning import with_pinned
from .runtime.state import State

if TYPE_CHECKING:
    from .runtime.dashboard import Dashboard


def _state(link: str, settings: dict[str, Any]) -> State:
    """The state at `link`, changed by `settings`. An upload is given as a path, or a list of them."""
    state = State.at(link)
    problems = state.set((key, str(value)) for key, value in settings.items() if key == "view")
    for key, value in settings.items():
        if isinstance(control := state.controls.get(key.lower()), Upload):
            paths = map(Path, [value] if isinstance(value, str | Path) else value)
            state.values[control] = tuple((path.name, path.read_bytes()) for path in paths)
        elif key != "view":
            problems += state.set([(key, str(value))])
    if problems:
        raise InputError("; ".join(problems))
    return state


@dataclass(frozen=True)
class Result:
    """A finished view. `scene.facts`, `scene.figures` and `scene.tables` hold its numbers."""

    _state: State
    _computation: Computation
    scene: Scene

    @property
    def sentence(self) -> str:
        """The view's answer in words."""
        return plain(self.scene.sentence, self.scene.facts)

    def data(self, figure: str | None = None) -> Data:
        """The tidy table behind the named figure, or behind the first."""
        return files.find(self.scene, figure).data or Data({})

    def csv(self, figure: str | None = None) -> str:
        """The numbers of the named figure, or of the first."""
        return files.numbers(files.find(self.scene, figure))

    def save(self, path: str | Path, figure: str | None = None, slider: str | None = None) -> None:
        """Write a figure as .svg, .pdf, .png, .csv or .py, or the whole view as .html in which `slider` moves."""
        format = Path(path).suffix.lower().lstrip(".")
        if format not in (*files.FORMATS, "html"):
            raise InputError(f"the file's name must end in .{', .'.join(files.FORMATS)} or .html, unlike {path}")
        if format != "html":
            Path(path).write_bytes(files.figure_file(self._state, self._computation, self.scene, figure, format)[1])
            return
        from .export.offline import offline_page

        steps = offline_page(self._state, self._computation, slider)
        try:
            while True:
                next(steps)
        except StopIteration as done:
            Path(path).write_bytes(done.value[1])


def draw(link: str = "", /, **settings: Any) -> Result:
    """Compute a view, given a link from the page, the settings of its address as keywords, or both.

    Examples
    --------
    >>> draw(view="survival", L=20, n_a=1, n_b=1).scene.facts["bias"].text
    '0.05 coalescent units'
    """
    state = _state(link, settings)
    computation = finished(state)
    scene, pinned = computation.scene, state.pinned()
    if pinned and pinned.question is state.question:
        scene = with_pinned(computation, finished(pinned))
    return Result(state, computation, scene)


def explore(link: str = "", /, **settings: Any) -> "Dashboard":
    """The live page, to show in a Jupyter notebook. It takes the arguments of `draw`, except files."""
    import panel

    from .runtime.dashboard import Dashboard

    panel.extension(inline=True)
    return Dashboard(_state(link, settings).address())
