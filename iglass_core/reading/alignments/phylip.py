"""PHYLIP files, and BPP's, in which one PHYLIP alignment follows another."""

import re

from ..sources import refusal
from .data import Matrix
from .letters import encode
from .rows import first_word, interleaved, numbered, read_rows, sequential

HEADING = r"[ \t]*+(\d{1,12}+)[ \t]++(\d{1,12}+)(?:[ \t]++[ISis])?[ \t]*+(?=\n|\Z)"
_COMMENTS = ("//", "#", "[", "*")


def _ten_columns(line: str) -> tuple[str, str]:
    """Strict PHYLIP."""
    return line[:10].strip(), line[10:]


def _two_spaces(line: str) -> tuple[str, str]:
    """PAML's and BPP's rule, by which a name may hold single spaces."""
    name, _, rest = line.strip().replace("\t", "  ").partition("  ")
    return name, rest


_WAYS = [(layout, split) for split in (first_word, _two_spaces, _ten_columns) for layout in (sequential, interleaved)]


def read_phylip(file: str, text: str) -> list[Matrix]:
    """Each alignment in `text`."""
    text = "\n" + text
    headings = list(re.finditer("\n" + HEADING, text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    matrices, line = [], text.count("\n", 0, headings[0].start()) + 1
    for heading, end in zip(headings, ends, strict=True):
        count, sites, body = int(heading[1]), int(heading[2]), text[heading.end() : end]
        if not count or not sites:
            raise refusal(file, line, "this alignment is declared to be empty. Remove it.")
        lines = numbered(body, line)
        while len(lines) > count and lines[-1][1].lstrip().startswith(_COMMENTS):
            lines.pop()
        matrices.append(encode(file, read_rows(file, line, lines, count, sites, _WAYS)))
        line += body.count("\n") + 1
    return matrices
