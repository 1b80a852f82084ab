"""The rows of a PHYLIP or NEXUS matrix, sequential or interleaved.

Biopython reads these only when it is told their layout, one locus to a file, and does not say on which line a fault
lies. Here each layout is tried against the numbers of sequences and sites that the file declares.
"""

from collections.abc import Callable, Sequence

from ..._support.checks import InputError
from ..sources import counted, listed, refusal
from .data import Record

Line = tuple[int, str]
Splitter = Callable[[str], tuple[str, str]]
Layout = Callable[[Sequence[Line], int, int, Splitter], list[Record]]


def numbered(text: str, first: int) -> list[Line]:
    """The lines of `text` that are not blank, with their numbers."""
    return [(number, line) for number, line in enumerate(text.split("\n"), first) if line and not line.isspace()]


def first_word(line: str) -> tuple[str, str]:
    """A line's name, which ends at the first space, and the rest."""
    name, *rest = line.split(maxsplit=1)
    return name, "".join(rest)


def _squeezed(letters: str) -> str:
    return letters.replace(" ", "").replace("\t", "")


def sequential(lines: Sequence[Line], count: int, sites: int, split: Splitter) -> list[Record]:
    """Each sequence runs on over as many lines as it needs."""
    records, at = [], 0
    while at < len(lines):
        number, (name, rest) = lines[at][0], split(lines[at][1])
        letters, at = _squeezed(rest), at + 1
        while len(letters) < sites and at < len(lines) and len(letters + (more := _squeezed(lines[at][1]))) <= sites:
            letters, at = letters + more, at + 1
        records.append(Record(name, letters, number))
    return records


def interleaved(lines: Sequence[Line], count: int, sites: int, split: Splitter) -> list[Record]:
    """The sequences take turns. Later blocks may repeat the names, and then in any order."""
    starts = [split(line) for _, line in lines[:count]]
    pieces, place = [[rest] for _, rest in starts], {name: i for i, (name, _) in enumerate(starts)}
    named = len(place) == count and all(split(line)[0] in place for _, line in lines[count : 2 * count])
    for i, (_, line) in enumerate(lines[count:]):
        name, rest = split(line) if named else ("", line)
        pieces[place.get(name, i % count)].append(rest)
    return [
        Record(name, _squeezed("".join(parts)), number)
        for (number, _), (name, _), parts in zip(lines, starts, pieces, strict=False)
    ]


def read_rows(
    file: str, heading: int, lines: Sequence[Line], count: int, sites: int, ways: Sequence[tuple[Layout, Splitter]]
) -> list[Record]:
    """The sequences, read in the first of `ways` that gives `count` of them, each of `sites` sites."""
    readings = []
    for layout, split in ways:
        records = layout(lines, count, sites, split)
        if len(records) == count and all(len(record.letters) == sites and record.name for record in records):
            return records
        readings.append(records)
    raise _fault(file, heading, max(readings, key=_regularity), count, sites)


def _regularity(records: list[Record]) -> int:
    """How many of a reading's sequences are as long as its first: the reading that the file was meant to have wins."""
    dna = [record for record in records if record.letters and not record.letters.upper().strip("ACGTUN-?.RYKMSW")]
    return sum(len(record.letters) == len(records[0].letters) for record in dna)


def _fault(file: str, heading: int, records: list[Record], count: int, sites: int) -> InputError:
    odd = [record for record in records[:count] if len(record.letters) != sites]
    declared = f"line {heading} declares {counted(count, 'sequence')} of {counted(sites, 'site')}"
    if odd:
        ends_early = len(odd[0].letters) < sites and odd == records[-len(odd) :]
        cause = "Is the file cut short?" if ends_early else "Are the sequences aligned?"
        found = f"{listed([odd[0].name])} has {counted(len(odd[0].letters), 'site')}"
        return refusal(file, odd[0].line, f"{found}, but {declared}. {cause}")
    if len(records) < count:
        line = records[-1].line if records else heading
        return refusal(file, line, f"the alignment ends after {len(records):,}, but {declared}. Is the file cut short?")
    if len(records) > count:
        return refusal(file, records[count].line, f"there is more text here, but {declared}. Correct that number.")
    return refusal(file, next(record.line for record in records if not record.name), "this sequence has no name.")
