"""The page's own files: its templates, styles and scripts."""

import posixpath
import re
from typing import Any

import jinja2

from ..kit import text
from ..kit.prose import inline, prose
from ..kit.scene import Action
from ..kit.theme import style_sheet

STYLES = style_sheet() + "".join(text.asset(f"{name}.css") for name in ("page", "figure", "lesson", "modes"))

_IMPORT = re.compile(r'^import \{[\w, ]+\} from "(\.[\w./-]+)\.js"\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)

_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(text.ASSETS / "templates"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_JINJA.filters.update(number=text.number, symbol=text.symbol, explained=text.explained, prose=prose, inline=inline)
_JINJA.globals.update(glossary=text.GLOSSARY, filled=text.filled)
_JINJA.tests["action"] = lambda cell: isinstance(cell, Action)


def template(name: str) -> jinja2.Template:
    """A template in assets/templates."""
    return _JINJA.get_template(f"{name}.html")


def macros(name: str) -> Any:
    """The macros of a template."""
    return template(name).module


def script(entry: str) -> str:
    """A module of assets/scripts, joined with all that it imports, since a notebook or a saved page can fetch nothing.

    The modules then share one scope, so their top-level names must differ.
    """
    joined: dict[str, str] = {}

    def add(name: str) -> None:
        source = text.asset(f"scripts/{name}.js")
        for path in _IMPORT.findall(source):
            if (needed := posixpath.normpath(f"{name}/../{path}")) not in joined:
                add(needed)
        source = _IMPORT.sub("", source)
        joined[name] = source if name == entry else _EXPORT.sub("", source)

    add(entry)
    return "\n".join(joined.values())
