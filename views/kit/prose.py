"""Markdown with formulas, as HTML that needs no script and no network. A lecturer's text goes through here too."""

import re
from collections.abc import Sequence

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

from iglass_core._support.checks import InputError

from .text import Fact, Facts, filled, with_badges

_MATHML = set(
    "math mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded msub msup msubsup munder mover munderover "  # noqa: SIM905
    "mtable mtr mtd".split()
)
_LAYOUT = {"display", "mathvariant", "stretchy", "fence", "form", "linethickness", "width", "minsize", "maxsize"}
#: In TeX, braces after a command, a script or another group are an argument. Others may name a fact.
_FACT_IN_TEX = re.compile(r"(\\(?:approx|times|cdot|sim|[lg]eq?)\s*|(?:^|[=<>+\-*/(,])\s*)\{(\w+)\}")
_NAME_OR_TEX = re.compile(r"\$\$.*?\$\$|\$[^$]*\$|`[^`]*`|\{(\w+)\}", re.DOTALL)


def _formula(_: object, tokens: Sequence[Token], index: int, __: object, facts: Facts) -> str:
    def number(match: re.Match[str]) -> str:
        fact = facts.get(match[2])
        return rf"{match[1]}\text{{{fact.text}}}" if isinstance(fact, Fact) else match[0]

    tex = tokens[index].content.strip()
    display = "inline" if tokens[index].type == "math_inline" else "block"
    try:
        mathml = convert(_FACT_IN_TEX.sub(number, tex), display=display)
    except Exception as error:  # the converter has a dozen exception types and no common base
        raise InputError(f"the formula ${tex}$ cannot be read") from error
    return nh3.clean(mathml, tags=_MATHML, attributes={"*": _LAYOUT})


def _text(_: object, tokens: Sequence[Token], index: int, __: object, facts: Facts) -> str:
    return str(filled(tokens[index].content, facts))


def _link(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return f'<a href="{escape(tokens[index].attrs["href"])}" target="_blank" rel="noopener noreferrer">'


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_MARKDOWN.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
_MARKDOWN.add_render_rule("text", _text)
_MARKDOWN.add_render_rule("link_open", _link)
for _kind in ("math_inline", "math_inline_double", "math_block"):
    _MARKDOWN.add_render_rule(_kind, _formula)


def names_in(markdown: str) -> set[str]:
    """Each {name} that stands outside formulas and code."""
    return set(_NAME_OR_TEX.findall(markdown)) - {""}


def prose(markdown: str, facts: Facts | None = None) -> Markup:
    """`markdown` as HTML, with $TeX$ as MathML and each {name} replaced by that fact."""
    return Markup(_MARKDOWN.render(*with_badges(markdown, facts or {})))


def inline(markdown: str, facts: Facts | None = None) -> Markup:
    """Like `prose`, for a heading or a card. A {name} that has no fact here is shown without its braces."""
    named: Facts = {name: name for name in names_in(markdown)}
    return Markup(_MARKDOWN.renderInline(*with_badges(markdown, {**named, **(facts or {})})))
