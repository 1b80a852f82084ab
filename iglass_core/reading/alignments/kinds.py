"""What a file holds, told from its content."""

import re
from collections.abc import Iterable

from ..gene_trees import MAX_BYTES
from ..sources import Source, read_text
from .partitions import RAXML_LINE
from .phylip import HEADING

ALIGNED = ("fasta", "phylip", "nexus")
_OPENING = 2**16


def format_of(text: str) -> str:
    """One of `ALIGNED`, "nexus with trees", "partitions", or "other", which includes every file of trees."""
    opening = text[:_OPENING]
    if re.match(r"(?:\s*+;.*+)*+\s*+>", opening):
        return "fasta"
    if re.match(r"(?:[ \t]*+\n)*+" + HEADING, opening) and not re.search(r"\([^\n]*,", opening):
        return "phylip"
    if re.search(r"(?im)^[ \t]*+(#nexus\b|begin\s++\w++\s*+;|charset\s)", opening):
        lower = text.lower()
        blocks = set(re.findall(r"begin\s++(\w++)", lower))
        trees = "trees" in blocks and re.search(r"tree\s[^;=]*+=", lower)
        parted = "charset" in lower or "charpartition" in lower
        if blocks & {"data", "characters"}:
            return "nexus with trees" if trees and not parted else "nexus"
        return "partitions" if parted and not trees else "other"
    return "partitions" if re.match(r"(?:\s*+#.*+)*+\s*+" + RAXML_LINE, opening[:2000]) else "other"


def kind_of(sources: Iterable[Source], max_bytes: int = MAX_BYTES) -> str:
    """Whether these files are "alignments", "trees" or "mixed", without parsing them.

    A partition file counts as an alignment. A NEXUS file with both a matrix and trees goes with the other files, and by
    itself counts as trees. So does a file of no known kind, of which the reader of trees then says what is wrong.

    Examples
    --------
    >>> from iglass_core.reading import Upload
    >>> kind_of([Upload("a", ">a1\\nACGT")]), kind_of([Upload("a", ">a1\\nACGT"), Upload("b", "(a1,b1);")])
    ('alignments', 'mixed')
    """
    formats = {format_of(read_text(source, max_bytes)) for source in sources} - {"nexus with trees"}
    return "trees" if formats <= {"other"} else "mixed" if "other" in formats else "alignments"
