"""A result as text: a table to read, NEXUS for FigTree, and CSV for a spreadsheet."""

import csv
import io
import textwrap

from .inference.result import Inference, Node
from .reading.sources import counted
from .trees import quote

_WIDTH = 100
_CLADE_WIDTH = 30


def safe_cell(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet runs as a formula.

    >>> print(safe_cell("=1+1"), safe_cell("Pan"))
    '=1+1 Pan
    """
    formula = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return "'" + text if formula else text


def to_table(result: Inference) -> str:
    """What was read and done, a line for each split, and the Newick."""
    summary = f"{len(result.species):,} species, {counted(result.loci, 'locus', 'loci')}. Method: {result.method}"
    summary += ", on half path lengths (no clock)." if result.non_clock else "."
    units = "Times are in the units of the gene trees' branch lengths."
    if result.scale is not None:
        source = "from --theta" if result.scale_given else "estimated from the trees"
        units += f" One coalescent unit is {result.scale:.4g} of them ({source})."

    clades = [(name,) for name in result.species] + [node.species for node in result.nodes]
    rows = [["Split", "GLASS", "Time", "95% interval", "Youngest locus"]]
    for node, pair in zip(result.nodes, result.tree.children, strict=True):
        split = " | ".join(_clade(clades[child]) for child in pair)
        time = "undated" if node.time is None else f"{node.time:.6g}" + "*" * _inexact(result, node)
        interval = "none" if node.interval is None else "{:.6g} to {:.6g}".format(*node.interval)
        rows.append([split, f"{node.glass:.6g}", time, interval, node.locus])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if any(_inexact(result, node) for node in result.nodes):
        lines.append("* Not exact: very many lineages may reach this split.")

    blocks = [
        "\n".join(_wrap(line) for line in (summary, result.reason, units)),
        "\n".join(_wrap("- " + note, indent="  ") for note in result.notes),
        "\n".join(lines),
        result.newick,
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def to_nexus(result: Inference) -> str:
    """The dated tree, with each split's GLASS time and 95% interval. FigTree shows the intervals as node bars."""
    comments = []
    for node in result.nodes:
        values = [f"glass={node.glass!r}"]
        if node.time is not None:
            values.append(f"height={node.time!r}")
        if node.interval is not None:
            values.append("interval_95={{{!r},{!r}}}".format(*node.interval))
        comments.append(f"[&{','.join(values)}]")
    return (
        f"#NEXUS\n[Method: {result.method}{', on half path lengths' if result.non_clock else ''}]\n"
        f"begin taxa;\n\tdimensions ntax={len(result.species)};\n"
        f"\ttaxlabels {' '.join(map(quote, result.species))};\nend;\n"
        f"begin trees;\n\ttree species_tree = [&R] {result.tree.newick(comments)}\nend;\n"
        'begin figtree;\n\tset nodeBars.displayAttribute="interval_95";\n\tset nodeBars.isShown=true;\nend;\n'
    )


def to_csv(result: Inference) -> str:
    """A row for each split, children first. Times are in the gene trees' units; what is unknown is left empty."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(["species", "glass", "time", "low_95", "high_95", "method", "exact", "non_clock", "locus", "shift"])
    for node in result.nodes:
        low, high = node.interval or (None, None)
        species = ", ".join(map(safe_cell, node.species))
        how = [result.method, str(node.exact), str(result.non_clock)]
        writer.writerow([species, node.glass, node.time, low, high, *how, safe_cell(node.locus), node.shift])
    return file.getvalue()


def _inexact(result: Inference, node: Node) -> bool:
    return result.method in ("nodewise", "pairwise") and node.time is not None and not node.exact


def _clade(species: tuple[str, ...]) -> str:
    whole = ", ".join(species)
    return whole if len(whole) <= _CLADE_WIDTH or len(species) == 1 else f"{species[0]} +{len(species) - 1:,}"


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
