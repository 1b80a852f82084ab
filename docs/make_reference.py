"""Make docs/api.md from the docstrings. With --check, only say whether it is current.

A name is public if `iglass_core` or `iglass.views.api` exports it, or if the manual imports it or lists it beside its
module. So are the types of the core that these return, with their attributes and methods.
"""

import ast
import dataclasses
import functools
import importlib
import inspect
import re
import sys
import textwrap
import typing
from collections.abc import Iterator
from pathlib import Path

DOCS = Path(__file__).parent
MODULES = ("iglass_core", "iglass.views.api")
_IMPORT = re.compile(r"^from (iglass_core[\w.]*) import ([\w, ]+)$", re.MULTILINE)
_ROW = re.compile(r"^\| `(iglass_core\.[\w.]+)` \|(.*)\|$", re.MULTILINE)
_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")
_INTRODUCTION = """# API reference

This page is made from the docstrings by `python3 run.py reference`. What it lists is public, and anything else may
change between releases. Times are in coalescent units unless a docstring says otherwise. A wrong argument raises an
`InputError`, which is a `ValueError`, or a `TypeError`. Either one names it.
"""


def exported() -> dict[object, str]:
    """Each function and class that users import, with the name to import it by."""
    names = [(module, name) for module in MODULES for name in importlib.import_module(module).__all__]
    for page in sorted({*DOCS.glob("*.md"), DOCS.parent / "README.md"} - {DOCS / "architecture.md", DOCS / "api.md"}):
        for module, imported in _IMPORT.findall(page.read_text("utf-8")):
            names += [(module, name.split()[0]) for name in imported.split(",")]
        for module, words in _ROW.findall(page.read_text("utf-8")):
            names += [(module, name) for name in re.findall(r"`(\w+)`", words)]
    found: dict[object, str] = {}
    for module, name in names:
        if callable(thing := getattr(importlib.import_module(module), name)):
            found.setdefault(thing, f"{module}.{name}")
    return found


@functools.cache
def source(thing) -> str:
    return textwrap.dedent(inspect.getsource(inspect.unwrap(thing)))


def syntax(thing) -> ast.FunctionDef | ast.ClassDef:
    """A function or class as it is written. Its annotations read better than the objects that they stand for."""
    return ast.parse(source(thing)).body[0]


def members(node: ast.ClassDef) -> list[ast.FunctionDef | ast.AnnAssign]:
    """A class's public fields, properties and methods. Of a method's overloads, the last is the method itself."""
    named = {item.target.id: item for item in node.body if isinstance(item, ast.AnnAssign)}
    named |= {item.name: item for item in node.body if isinstance(item, ast.FunctionDef)}
    return [item for name, item in named.items() if not name.startswith("_")]


def returned(thing) -> Iterator[type]:
    """The classes of the core that a function returns, or that a class's members hold or return."""
    node, scope = syntax(thing), vars(sys.modules[thing.__module__])
    for item in members(node) if isinstance(node, ast.ClassDef) else [node]:
        annotation = item.annotation if isinstance(item, ast.AnnAssign) else item.returns
        for word in re.findall(r"\b[A-Z]\w+", ast.unparse(annotation) if annotation else ""):
            for kind in typing.get_args(scope.get(word)) or [scope.get(word)]:  # a word may be an alias
                if inspect.isclass(kind) and kind.__module__.startswith("iglass_core"):
                    yield kind


def signature(thing, node: ast.FunctionDef) -> str:
    """The head of a function, or of a method of the class `thing`, as it is called."""
    if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
        return f"{node.name}: {ast.unparse(node.returns)}"
    head = textwrap.dedent("\n".join(source(thing).splitlines()[node.lineno - 1 : node.body[0].lineno - 1]))
    head = re.sub(r"(?<=\()(\s*(self|cls),|self|cls)", "", re.sub(r" *#.*", "", head), count=1).replace("( ", "(")
    return head.removeprefix("def ").rstrip(":\n").removesuffix(" -> None").replace("__init__", thing.__name__)


def code(text: str) -> str:
    return f"```python\n{text}\n```"


def entries(body: str) -> Iterator[str]:
    """The entries of a section such as Parameters, as the items of a list."""
    for entry in re.split(r"\n(?=\S)", body):
        head, _, words = entry.partition("\n")
        name, _, kind = head.partition(" : ")
        item = f"- `{name}`" + f" ({kind})" * bool(kind) + ":" * bool(words)
        yield f"{item} {textwrap.indent(textwrap.dedent(words), '  ').strip()}".rstrip()


def markdown(docstring: str | None) -> Iterator[str]:
    """The paragraphs of a docstring in NumPy's style."""
    summary, *sections = (part.strip() for part in _SECTION.split(docstring or ""))
    yield summary
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        yield code(body) if title == "Examples" else "\n".join(entries(body)) if title in _LISTS else body


def describe(thing, name: str) -> Iterator[str]:
    """The paragraphs on one function or class."""
    node = syntax(thing)
    yield f"### `{name}`"
    if isinstance(node, ast.FunctionDef):
        yield code(signature(thing, node))
        yield from markdown(ast.get_docstring(node))
        return
    fields = [ast.unparse(item) for item in members(node) if isinstance(item, ast.AnnAssign)]
    made = [item for item in node.body if isinstance(item, ast.FunctionDef) and item.name == "__init__"]
    if made:
        yield code(signature(thing, made[0]))
    elif fields and (dataclasses.is_dataclass(thing) or issubclass(thing, tuple)):
        yield code("\n    ".join([f"class {node.name}:", *fields]))
    yield from markdown(ast.get_docstring(node))
    for method in members(node):
        if isinstance(method, ast.FunctionDef):
            yield f"#### `{node.name}.{method.name}`"
            yield code(signature(thing, method))
            yield from markdown(ast.get_docstring(method))


def reference() -> str:
    """The whole page."""
    names = exported()
    things = list(names)
    for thing in things:  # the list grows as it is walked
        things += [kind for kind in dict.fromkeys(returned(thing)) if kind not in things]
    parts = {
        "The library": [thing for thing in names if names[thing].startswith("iglass_core")],
        "What the library returns": sorted(things[len(names) :], key=lambda kind: (kind.__name__, kind.__module__)),
        "The views": [thing for thing in names if not names[thing].startswith("iglass_core")],
    }
    paragraphs = [_INTRODUCTION.strip()]
    for title, part in parts.items():
        titles = [names.get(thing, thing.__name__) for thing in part]
        links = (f"[`{name.rpartition('.')[2]}`](#{name.lower().replace('.', '')})" for name in titles)
        paragraphs += [f"## {title}", ",\n".join(links)]
        for thing, name in zip(part, titles, strict=True):
            paragraphs += describe(thing, name)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    page = DOCS / "api.md"
    if sys.argv[1:] != ["--check"]:
        page.write_text(reference(), "utf-8", newline="\n")
    elif not page.exists() or page.read_text("utf-8") != reference():
        sys.exit("docs/api.md is out of date. Run: python3 run.py reference")
