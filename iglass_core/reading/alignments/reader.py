"""From files of aligned sequences to `Alignments`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from ..._support.checks import InputError
from ..gene_trees import MAX_BYTES
from ..programs import origin_of
from ..sources import Source, counted, distinct_sources, listed, name_of, read_text, refusal
from .data import Alignments, Matrix
from .fasta import has_descriptions, read_fasta
from .kinds import format_of
from .letters import allele_counts
from .nexus import commands, read_nexus
from .partitions import Partition, character_sets, cut, read_partitions
from .phylip import read_phylip

MAX_LOCI = 100_000
LONG = 5_000
"""A lone alignment with more sites than this is more likely a concatenation than one locus."""


def read_alignments(
    *paths: Source | Iterable[Source],
    partitions: Source | None = None,
    one_locus: bool = False,
    max_bytes: int = MAX_BYTES,
    progress: Callable[[float], None] | None = None,
) -> Alignments:
    """Read aligned DNA in FASTA, PHYLIP, NEXUS or BPP's format, gzipped or not.

    Parameters
    ----------
    *paths
        Files, or lists of them. Each alignment is one locus, unless partitions divide it.
    partitions
        A NEXUS or RAxML partition file for one concatenated alignment. It may also stand among `paths`, and the
        charsets inside a NEXUS alignment need no file of their own.
    one_locus
        Accept a single alignment of more than 5,000 sites as one locus that does not recombine.
    max_bytes
        The most text to accept from all files together.
    progress
        Called now and then with the share of the work that is done, from 0 to 1.

    Raises
    ------
    InputError
        With the file, the line and the cause.

    Examples
    --------
    >>> from iglass_core.reading import Upload
    >>> read_alignments(Upload("rag1.fa", ">a1\\nACGT\\n>b1\\nAC-R"), Upload("rag2.phy", "2 3\\na1 ACG\\nc1 ..T"))
    <Alignments: 2 loci, 7 sites, 3 labels>
    """
    if not any(paths):
        raise InputError("no alignment was given: name at least one file of aligned sequences")
    sources = distinct_sources(paths)
    files = _Files(max_bytes)
    if partitions is not None:
        files.partitions.append(read_partitions(name_of(partitions), read_text(partitions, max_bytes)))
    for done, source in enumerate(sources, 1):
        files.add(source)
        if progress:
            progress(done / len(sources))
    matrices, notes = files.loci(one_locus)
    if len(matrices) > MAX_LOCI:
        raise InputError(f"the input has {len(matrices):,} loci, and the limit is {MAX_LOCI:,}.")
    for matrix in matrices:
        _require_distinct_names(matrix)
    _require_constant_sites(matrices)
    if len(matrices) == 1:
        notes.append(_lone_locus(matrices[0], one_locus))
    return _assemble(matrices, notes)


class _Files:
    """The alignments and partitions of the files that have been read so far."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.size = max_bytes, 0
        self.matrices: list[Matrix] = []
        self.titled: list[Matrix] = []
        self.partitions: list[list[Partition]] = []
        self.own_partitions: dict[str, list[Partition]] = {}

    def add(self, source: Source) -> None:
        name, text = name_of(source), read_text(source, self.max_bytes)
        self.size += len(text)
        if self.size > self.max_bytes:
            raise InputError(f"with {name}, the input passes the limit of {self.max_bytes / 1e6:,g} MB in all.")
        match format_of(text):
            case "fasta":
                self.matrices.append(read_fasta(name, text))
                self.titled.append(self.matrices[-1])
            case "phylip":
                self.matrices += read_phylip(name, text)
            case "nexus" | "nexus with trees":
                found = commands(text)
                self.matrices += (matrices := read_nexus(name, found))
                self.own_partitions[name] = character_sets(name, found) if len(matrices) == 1 else []
            case "partitions":
                self.partitions.append(read_partitions(name, text))
            case _:
                raise _not_an_alignment(name, text)

    def loci(self, one_locus: bool) -> tuple[list[Matrix], list[str]]:
        """One matrix for each locus, and notes."""
        notes = []
        if has_descriptions(self.titled):
            for matrix in self.titled:
                matrix.names[:] = [name.split()[0] for name in matrix.names]
            notes.append("Each FASTA sequence is named by the first word of its title.")
        if self.partitions:
            if len(self.partitions) > 1 or len(self.matrices) != 1:
                raise InputError(
                    f"{self.partitions[-1][0].file} holds partitions. Give one partition file with one concatenated "
                    f"alignment, not {len(self.partitions):,} with {len(self.matrices):,}."
                )
            self.own_partitions[self.matrices[0].file] = self.partitions[0]
        loci = []
        for matrix in self.matrices:
            concatenated = not one_locus and (len(self.matrices) == 1 or matrix.bases.shape[1] > LONG)
            partitions = self.own_partitions.get(matrix.file) if concatenated or self.partitions else None
            parts, said = cut(matrix, partitions) if partitions else ([matrix], [])
            loci += parts
            notes += [note for note in said if note not in notes]
        return loci, notes


def _not_an_alignment(name: str, text: str) -> InputError:
    if tree := re.search(r"\([^(),]*+,", text[:100_000]):
        cause = "this is a tree. Give either alignments or gene trees, and a species tree with --species-tree."
        return refusal(name, text.count("\n", 0, tree.start()) + 1, cause)
    if not text.strip():
        return InputError(f"{name} is empty.")
    line = text.count("\n", 0, len(text) - len(text.lstrip())) + 1
    return refusal(name, line, "this is not the start of an alignment in FASTA, PHYLIP, NEXUS or BPP's format.")


def _require_distinct_names(matrix: Matrix) -> None:
    first: dict[str, int] = {}
    for name, line in zip(matrix.names, matrix.lines, strict=True):
        if first.setdefault(name, line) != line:
            cause = f"the name {listed([name])} is used twice, here and on line {first[name]}. Rename one sequence."
            raise refusal(matrix.file, line, cause)


def _require_constant_sites(matrices: list[Matrix]) -> None:
    """Refuse SNPs. They have two bases at nearly every site, where a misaligned locus has many sites with more."""
    counts = np.array([allele_counts(matrix.bases) for matrix in matrices])
    counts = np.vstack([counts, counts.sum(axis=0)])
    called = counts[:, 1:].sum(axis=1)
    no_constant = (counts[:, 1] == 0) & (counts[:, 2] >= counts[:, 3:].sum(axis=1) * 2)
    snps = (called >= 20) & (no_constant | (counts[:, 2] > 0.85 * called))
    if snps.any():
        matrix = matrices[int(snps.argmax()) % len(matrices)]
        raise refusal(
            matrix.file,
            matrix.lines[0],
            f"{f'the locus {listed([matrix.locus])}' if matrix.locus else 'this locus'} holds only variable sites, or "
            "nearly so. Times are measured per site, so give whole loci with their constant sites, not SNPs.",
        )


def _lone_locus(matrix: Matrix, one_locus: bool) -> str:
    sites = matrix.bases.shape[1]
    if sites > LONG and not one_locus:
        raise refusal(
            matrix.file,
            matrix.lines[0],
            f"this is one alignment of {sites:,} sites. If it joins several loci, give their partitions (--partitions "
            "FILE), because each locus has its own gene tree. If it really is one locus, say so (--one-locus).",
        )
    return (
        f"{matrix.file} was taken as one locus of {counted(sites, 'site')}. If it joins several, give their partitions."
    )


def _locus_names(matrices: list[Matrix]) -> list[str]:
    """The partitions' names, the files' names, or numbers within a file of many loci."""
    per_file, seen = Counter(matrix.file for matrix in matrices), Counter[str]()
    names = []
    for matrix in matrices:
        seen[matrix.file] += 1
        stem, number = origin_of(matrix.file).locus, str(seen[matrix.file])
        own = stem if per_file[matrix.file] == 1 else number if len(per_file) == 1 else f"{stem}:{number}"
        names.append(matrix.locus or own)
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({i})" for i, name in enumerate(names, 1)]


def _assemble(matrices: list[Matrix], notes: list[str]) -> Alignments:
    """Without the sequences that are wholly missing, and the loci that are then left with fewer than two."""
    number: dict[str, int] = {}
    kept, sparse = [], []
    for matrix, locus in zip(matrices, _locus_names(matrices), strict=True):
        present = np.flatnonzero(matrix.bases.any(axis=1))
        if len(present) < 2:
            sparse.append(locus)
            continue
        members = np.array([number.setdefault(matrix.names[row], len(number)) for row in present])
        bases = matrix.bases if len(present) == len(matrix.names) else matrix.bases[present]
        kept.append((locus, members, bases, matrix.file, matrix.lines[0]))
    if not kept:
        raise refusal(matrices[0].file, matrices[0].lines[0], "no locus has two sequences to compare.")
    if sparse:
        notes.append(f"Loci with fewer than two sequences were left out: {listed(sparse)}.")
    names, all_members, all_bases, files, lines = zip(*kept, strict=True)
    return Alignments(tuple(number), names, all_members, all_bases, files, lines, tuple(notes))
