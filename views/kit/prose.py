"""Markdown with formulas, as HTML that needs no script and no network. A lecturer's text goes through here too."""

from collections.abc import Sequence
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

from iglass_core._support.checks import InputError

from .text import Facts, filled

_MATHML = set(
    "math mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded msub msup msubsup munder mover munderover "  # noqa: SIM905
    "mtable mtr mtd".split()
)
_LAYOUT = {"display", "mathvariant", "stretchy", "fence", "form", "linethickness", "width", "minsize", "maxsize"}


def _formula(tex: str, options: dict[str, Any]) -> str:
    try:
        mathml = convert(tex, display="block" if options["display_mode"] else "inline")
    except Exception as error:  # the converter has a dozen exception types and no common base
        raise InputError(f"the formula ${tex}$ cannot be read") from error
    return nh3.clean(mathml, tags=_MATHML, attributes={"*": _LAYOUT})


def _text(_: object, tokens: Sequence[Token], index: int, __: object, facts: Facts) -> str:
    return str(filled(tokens[index].content, facts))


def _link(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return f'<a href="{escape(tokens[index].attrs["href"])}" target="_blank" rel="noopener noreferrer">'


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_MARKDOWN.use(dollarmath_plugin, renderer=_formula, allow_labels=False, allow_space=False, allow_digits=False)
_MARKDOWN.add_render_rule("text", _text)
_MARKDOWN.add_render_rule("link_open", _link)


def prose(markdown: str, facts: Facts | None = None) -> Markup:
    """`markdown` as HTML, with $TeX$ as MathML and each {name} replaced by that fact."""
    return Markup(_MARKDOWN.render(markdown, dict(facts or {})))
