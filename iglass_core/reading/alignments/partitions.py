"""Partitions in NEXUS or RAxML's form, and the loci that they cut from a concatenated alignment."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from ..._support.checks import InputError
from ..sources import counted, listed, refusal
from .data import Matrix
from .nexus import Command, commands, split_name
from .rows import numbered

RAXML_LINE = r"[ \t]*+(?:[^=\n(;]*,)?[ \t]*+([^=,\n(;]+?)[ \t]*+=[ \t]*+(\d[-\d\s,.\\/]*?);?[ \t]*+(?=\n|\Z)"
_RANGE = re.compile(r"(\d{1,12})(?:\s*-\s*(\d{1,12}|\.)(?:\s*[\\/]\s*([1-9]\d{0,8}))?)?")


class Partition(NamedTuple):
    """A named set of sites as it was written, and where."""

    name: str
    sites: str
    file: str
    line: int


class _Locus(NamedTuple):
    name: str
    ranges: list[range]
    source: Partition


def character_sets(file: str, found: list[Command]) -> list[Partition]:
    """The charsets of a NEXUS file; without any, the parts of its first charpartition."""
    sets = []
    for word, text, line, _ in found:
        name, _, sites = text.partition("=")
        if word == "charset" and name.strip(" \t\n*"):
            sets.append(Partition(split_name(name.strip(" \t\n*"))[0], sites.rpartition(":")[2], file, line))
    whole = next((command for command in found if command.word == "charpartition"), None)
    if whole and not sets:
        parts = re.findall(r"([^,:\s][^,:]*+):([^,]++)", whole.text.partition("=")[2])
        sets = [Partition(split_name(name)[0], sites, file, whole.line) for name, sites in parts]
    names = {one.name.lower() for one in sets}
    return [one for one in sets if not _is_union(one, names)]


def _is_union(partition: Partition, names: set[str]) -> bool:
    """Whether a set is written in terms of other sets, as in ``charset nuclear = rag1 rag2``."""
    return any(word.strip("'") in names and not word.isdecimal() for word in partition.sites.lower().split())


def read_partitions(file: str, text: str) -> list[Partition]:
    """The partitions in a file of their own."""
    if re.search(r"(?i)\b(charset|charpartition)\s", text):
        partitions = character_sets(file, commands(text))
    else:
        partitions = []
        for line, written in numbered(re.sub(r"#.*", "", text), 1):
            if not (found := re.fullmatch(RAXML_LINE, written)):
                raise refusal(file, line, "this is not a partition. Write each as in: DNA, gene1 = 1-500")
            partitions.append(Partition(found[1], found[2], file, line))
    if not partitions:
        raise InputError(f"{file} holds no partition. Write a line for each locus, as in: DNA, gene1 = 1-500")
    return partitions


def cut(matrix: Matrix, partitions: list[Partition]) -> tuple[list[Matrix], list[str]]:
    """The loci of `matrix`, and notes. Codon positions share a gene tree, so they are joined into one locus."""
    length, notes = matrix.bases.shape[1], []
    written = [_Locus(one.name, _ranges(one, matrix.file, length), one) for one in partitions]
    loci = [locus for locus in written if all(one.step == 1 for one in locus.ranges)]
    loci = [locus for locus in loci if len(loci) == 1 or sum(map(len, locus.ranges)) < length]
    owner = np.full(length, -1, dtype=np.int32)
    for i in range(len(loci)):
        _claim(owner, loci, i)
    for gene in _genes([locus for locus in written if any(one.step > 1 for one in locus.ranges)]):
        if any((owner[one.start : one.stop : one.step] < 0).all() for one in gene.ranges):
            loci.append(gene)
            _claim(owner, loci, len(loci) - 1)
            notes = ["Partitions by codon position were joined, because the positions of a gene share one gene tree."]
    if unused := int((owner < 0).sum()):
        notes.append(f"{counted(unused, 'site')} of {matrix.file} in no partition were left out.")
    return [matrix._replace(bases=matrix.bases.take(_sites(locus), axis=1), locus=locus.name) for locus in loci], notes


def _sites(locus: _Locus) -> np.ndarray:
    return np.unique(np.concatenate([np.arange(one.start, one.stop, one.step) for one in locus.ranges]))


def _claim(owner: np.ndarray, loci: list[_Locus], i: int) -> None:
    sites, source = _sites(loci[i]), loci[i].source
    if (other := owner[sites].max()) >= 0:
        both = listed([loci[other].name, loci[i].name])
        raise refusal(source.file, source.line, f"the partitions {both} overlap. Keep one partition for each locus.")
    owner[sites] = i


def _ranges(partition: Partition, file: str, length: int) -> list[range]:
    """The sites of a partition, counted from 0."""
    name, sites = partition.name, partition.sites
    where = partition.file, partition.line
    if _RANGE.sub("", sites).strip(" ,\t\n") or not sites.strip(" ,\t\n"):
        raise refusal(*where, f"the sites of {listed([name])} cannot be read. Write them as in 1-500 or 1-500\\3.")
    ranges = []
    for first, last, step in _RANGE.findall(sites):
        end = length if last == "." else int(last or first)
        if not 1 <= int(first) <= end <= length:
            cause = f"{listed([name])} runs from site {first} to {end}, but the sites of {file} run from 1 to {length}."
            raise refusal(*where, cause)
        ranges.append(range(int(first) - 1, end, int(step or 1)))
    return ranges


def _genes(positions: list[_Locus]) -> list[_Locus]:
    """One locus for each run of ranges that interlock, named by what their partitions' names share."""
    pieces = sorted(((one, locus) for locus in positions for one in locus.ranges), key=lambda piece: piece[0].start)
    reach = np.maximum.accumulate([one.stop for one, _ in pieces])
    starts = [i for i, (one, _) in enumerate(pieces) if not i or one.start >= reach[i - 1]]
    genes = []
    for start, stop in pairwise([*starts, len(pieces)]):
        ranges, loci = zip(*pieces[start:stop], strict=True)
        letters = zip(*(locus.name for locus in loci), strict=False)
        shared = "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, letters))
        name = re.sub(r"(?i)[\W_]*(codon|pos|position)?[\W_]*$", "", shared)
        if not name or any(len(locus.ranges) > 1 for locus in loci):
            name = f"sites {ranges[0].start + 1}-{reach[stop - 1]}"
        genes.append(_Locus(name, list(ranges), loci[0].source))
    return genes
