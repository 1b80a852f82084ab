"""FASTA files, and the names in their titles."""

import io
import re
from collections import Counter

from ..sources import refusal
from .data import Matrix, Record
from .letters import encode


def read_fasta(file: str, text: str) -> Matrix:
    """The alignment in `text`. Each sequence is named by its whole title."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    if ";" in text:
        text = re.sub(r"(?m)^;.*", "", text)
    text = re.sub(r"\A(\s*?)[ \t]*>", r"\1>", text)
    lines = [number for number, line in enumerate(text.split("\n"), 1) if line.startswith(">")]
    records = []
    for line, (title, letters) in zip(lines, SimpleFastaParser(io.StringIO(text)), strict=True):
        if not title.strip():
            raise refusal(file, line, "this sequence has no name after its >.")
        records.append(Record(title.strip().replace("\t", " "), letters.replace("\t", ""), line))
    return encode(file, records)


def has_descriptions(matrices: list[Matrix]) -> bool:
    """Whether what follows the first word of the titles describes the sequences, and is no part of their names.

    ``>Pan paniscus 2`` recurs from locus to locus. ``>a1 locus 7`` and ``>a1 length=500`` do not name an individual.
    """
    titles = Counter(name for matrix in matrices for name in matrix.names if " " in name)
    if not titles or any(len({name.split()[0] for name in one.names}) < len(one.names) for one in matrices):
        return False
    rests = {title.split(maxsplit=1)[1] for title in titles}
    marked = all(re.search(r"[=|\[]", rest) for rest in rests)
    alike = all(len({name.partition(" ")[2] for name in matrix.names}) == 1 for matrix in matrices)
    return marked or alike or (len(matrices) > 1 and 2 * len(titles) > titles.total() + 1)
