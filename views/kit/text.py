"""Words and numbers as people read them. Everything that leaves here as HTML has been escaped."""

import functools
import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from markupsafe import Markup, escape

ASSETS = Path(str(resources.files("iglass.assets")))
GLOSSARY: dict[str, str] = tomllib.loads((ASSETS / "glossary.toml").read_text("utf-8"))

RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TERMS = "|".join(map(re.escape, sorted(GLOSSARY, key=len, reverse=True)))
_TERM = re.compile(rf"(?<![\w{{])({_TERMS})(?![\w}}])")
PLACEHOLDER = re.compile(r"\{(\w+)\}")


def number(value: float, digits: int = 3) -> str:
    """`value` to so many significant digits, with whole numbers in full and powers of ten at the extremes."""
    if not math.isfinite(value):
        return "none" if math.isnan(value) else "∞"
    size = abs(float(f"{value:.{digits}g}"))
    if size == 0:
        return "0"
    if 1e-4 <= size < 1e9:
        text = f"{abs(value):,.0f}" if size >= min(1000, 10**digits) else f"{size:.{digits}g}"
    else:
        front, power = f"{size:.{digits - 1}e}".split("e")
        text = f"{float(front):.{digits}g}×10{str(int(power)).translate(RAISED)}".removeprefix("1×")
    return "−" + text if value < 0 else text


def counted(count: int, one: str, many: str = "") -> str:
    """Such as "1 locus" and "2,000 loci"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


@dataclass(frozen=True)
class Fact:
    """A live number. `how` says whether it is "exact", "approximate" or "simulated"."""

    value: float
    unit: str = ""
    how: str = ""
    digits: int = 3

    @property
    def text(self) -> str:
        gap = "" if self.unit in ("", "%", "×") else " "
        value = number(self.value, self.digits)
        return value + gap + (re.sub(r"s\b", "", self.unit, count=1) if value == "1" else self.unit)

    def __str__(self) -> str:
        return f"{self.text} ({self.how})" if self.how else self.text

    def __html__(self) -> Markup:
        mark = Markup(' <small class="how">{}</small>').format(self.how) if self.how else ""
        return Markup("<b>{}</b>{}").format(self.text, mark)


Facts = Mapping[str, Fact | str]


def symbol(term: str) -> Markup:
    """A term such as n_A with its subscript lowered."""
    base, _, low = term.partition("_")
    return Markup("{}<sub>{}</sub>").format(base, low) if low else escape(term)


def terms_in(text: str) -> list[str]:
    """The glossary's terms that appear in `text`, in the glossary's order."""
    found = set(_TERM.findall(text))
    return [term for term in GLOSSARY if term in found]


def explained(text: str) -> Markup:
    """`text` with each term of the glossary explained where it stands."""
    parts = _TERM.split(text)
    parts[1::2] = [Markup('<abbr title="{}">{}</abbr>').format(GLOSSARY[term], symbol(term)) for term in parts[1::2]]
    return Markup().join(parts)


def filled(template: str, facts: Facts) -> Markup:
    """`template` as HTML, with each {name} replaced by that fact."""
    parts: list[Fact | str] = []
    for index, part in enumerate(PLACEHOLDER.split(template)):
        parts.append(facts.get(part, f"{{{part}}}") if index % 2 else explained(part))
    return Markup().join(parts)


def plain(template: str, facts: Facts) -> str:
    """`template` as plain text, with each {name} replaced by that fact."""
    return PLACEHOLDER.sub(lambda match: str(facts.get(match[1], match[0])), template)


@functools.cache
def asset(name: str) -> str:
    """The text of one of the product's own files."""
    return (ASSETS / name).read_text("utf-8")
