"""NEXUS files: their matrices, and the character sets that part them into loci."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..sources import refusal
from .data import Matrix, Record
from .letters import CODES, encode
from .rows import first_word, interleaved, numbered, read_rows, sequential

_QUOTED = r"(?<![^\s=,:])(?:'(?:[^'\n]|'')*+'|\"[^\"\n]*+\")"
_BY_CODE = {code: letter for letter, code in CODES.items()}


class Command(NamedTuple):
    """A command's first word in lower case, the text after it, its line, and whether its semicolon is there."""

    word: str
    text: str
    line: int
    ended: bool


def _marks(text: str) -> Iterator[tuple[int, str]]:
    """The place of each bracket, quote and semicolon. Searching for each by itself skips long sequences quickly."""
    places = (found.start() for mark in "[];'\"" for found in re.finditer(re.escape(mark), text))
    return ((place, text[place]) for place in sorted(places))


def commands(text: str) -> list[Command]:
    """The commands of `text`, without comments but with every line break."""
    texts: list[list[str]] = [[]]
    start = depth = quoted_until = 0
    for place, mark in _marks(text):
        if place < quoted_until:
            continue
        if mark == "[" and (depth := depth + 1) == 1:
            texts[-1].append(text[start:place])
            start = place
        elif mark == "]" and depth and not (depth := depth - 1):
            texts[-1].append("\n" * text.count("\n", start, place))
            start = place + 1
        elif mark == ";" and not depth:
            texts[-1].append(text[start:place])
            texts.append([])
            start = place + 1
        elif not depth and (quote := re.compile(_QUOTED).match(text, place)):
            quoted_until = quote.end()
    texts[-1].append("" if depth else text[start:])
    found, line = [], 1
    for i, whole in enumerate(map("".join, texts), 1):
        if head := re.match(r"(?i)\s*+(?:#nexus\s++)?(\w++)", whole):
            at = line + whole.count("\n", 0, head.end())
            found.append(Command(head[1].lower(), whole[head.end() :], at, i < len(texts)))
        line += whole.count("\n")
    return found


def split_name(line: str) -> tuple[str, str]:
    """A line's name, without any quotes, and the rest."""
    line = line.lstrip()
    if quote := re.match(_QUOTED, line):
        return quote[0][1:-1].replace("''", "'"), line[quote.end() :]
    return first_word(line)


def read_nexus(file: str, found: list[Command]) -> list[Matrix]:
    """The alignment of each DATA or CHARACTERS block."""
    matrices, block = [], ""
    settings: list[Command] = []
    for command in found:
        if command.word == "begin":
            block = command.text.strip().lower()
            settings = [one for one in settings if one.word == "dimensions"]
        elif block in ("taxa", "data", "characters") and command.word in ("dimensions", "format"):
            settings.append(command)
        elif block in ("data", "characters") and command.word == "matrix":
            matrices.append(_matrix(file, command, settings))
    if not matrices:
        raise refusal(file, found[-1].line if found else 1, "the file ends without a matrix. Is it cut short?")
    return matrices


def _declared(file: str, matrix: Command, settings: list[Command]) -> Any:
    """Biopython's reading of the commands that describe a matrix."""
    from Bio.Nexus import Nexus

    declared = Nexus.Nexus()
    for word, text, line, _ in settings:
        if re.search(r"(?i)datatype\s*=\s*protein", text):
            raise refusal(file, line, "these are protein sequences. Give the DNA that codes for them.")
        if other := re.search(r"(?i)datatype\s*=\s*+(?!dna|rna|nucleotide)\w+|\btranspose\b|\bnolabels\b", text):
            raise refusal(file, line, f"a matrix with {other[0]} cannot be read. Give DNA, with a named row for each.")
        try:
            declared.read(f"#NEXUS\nbegin data;\n{word} {text};\nend;\n")
        except (Nexus.NexusError, ValueError, TypeError, AttributeError, IndexError, SyntaxError, NameError):
            raise refusal(file, line, f"this {word} command cannot be read.") from None
    if declared.ntax < 1 or declared.nchar < 1:
        raise refusal(file, matrix.line, "the matrix needs a command such as 'dimensions ntax=4 nchar=500;' before it.")
    return declared


def _matrix(file: str, command: Command, settings: list[Command]) -> Matrix:
    declared = _declared(file, command, settings)
    lines = numbered(command.text, command.line)
    if not command.ended:
        raise refusal(file, lines[-1][0] if lines else command.line, "the matrix has no closing ;. Is it cut short?")
    symbols = {declared.missing: "?", declared.gap: "-", declared.matchchar: "."}
    plain = {ord(own): usual for own, usual in symbols.items() if own and len(own) == 1 and own != usual}

    lines = [(number, _single_letters(line)) for number, line in lines]
    layouts = (interleaved, sequential) if declared.interleave else (sequential, interleaved)
    heading = next(one.line for one in reversed(settings) if one.word == "dimensions")
    records = read_rows(file, heading, lines, declared.ntax, declared.nchar, [(one, split_name) for one in layouts])
    if plain:
        records = [Record(name, letters.translate(plain), line) for name, letters, line in records]
    return encode(file, records)


def _single_letters(letters: str) -> str:
    """With the IUPAC code in place of each ``{AG}`` or ``(AG)``."""
    if "{" not in letters and "(" not in letters:
        return letters
    return re.sub(
        r"(?i)[{(]([ACGTU](?:[, ]?[ACGTU]){1,3})[})]",
        lambda found: _BY_CODE.get(sum({CODES.get(letter, 0) for letter in found[1].upper()}), "N"),
        letters,
    )
