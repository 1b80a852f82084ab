"""Groups trees into loci: a posterior is one locus, and any other tree is a locus of its own."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .sources import counted, listed, refusal
from .tree_files import TreeText, file_stem

SAMPLE_BYTES = 200_000_000
"""Posteriors are thinned to about this much text in all."""

_SAMPLE_NAME = re.compile(r"(?:STATE_|gen\.|rep\.)(\d{1,18})", re.IGNORECASE)
_RUN = re.compile(r"(.*)\.run\d+\.t(?:\.gz)?")


@dataclass(frozen=True)
class Posterior:
    """The samples kept of one file, how many it had, and how many of those were burn-in."""

    samples: list[TreeText]
    written: int
    burn_in: int


def is_posterior(trees: list[TreeText]) -> bool:
    """Whether the trees of one file are named as BEAST and MrBayes name their samples."""
    states = [int(match[1]) for tree in trees if (match := _SAMPLE_NAME.fullmatch(tree.name))]
    if 2 * len(states) <= len(trees):
        return False
    if len(states) < len(trees):
        odd = next(tree for tree in trees if not _SAMPLE_NAME.fullmatch(tree.name))
    elif restarts := [i for i, (earlier, later) in enumerate(pairwise(states), 1) if later <= earlier]:
        odd = trees[restarts[0]]
    else:
        return True
    raise refusal(
        odd.file,
        odd.line,
        f"the trees are named as samples of one posterior, but {listed([odd.name])} breaks their sequence. Give each "
        "locus's posterior its own file, or say what a tree is with --each-tree locus or --each-tree sample.",
    )


def drop_burn_in(trees: list[TreeText], files: int) -> Posterior:
    """One of `files` posteriors without the samples in the first 10% of its chain, the start tree among them."""
    burn_in = math.ceil((len(trees) - 1) / 10)
    kept = trees[burn_in:]
    room = len(kept) * SAMPLE_BYTES // (files * sum(len(tree.text) for tree in kept))
    return Posterior(_thin(kept, max(room, 1)), len(trees), burn_in)


def group_loci(files: list[Posterior | list[TreeText]]) -> tuple[list[list[TreeText]], list[str]]:
    """The trees of each locus, with runs pooled and posteriors of one length, and notes on what was done."""
    loci: list[list[TreeText]] = []
    runs: dict[object, list[Posterior]] = {}
    place = {}
    for number, file in enumerate(files):
        if isinstance(file, Posterior):
            run = _RUN.fullmatch(file.samples[0].file)
            key = run[1] if run else number
            if key not in runs:
                place[key] = len(loci)
                loci.append([])
            runs.setdefault(key, []).append(file)
        else:
            loci.extend([tree] for tree in file)
    if not runs:
        return loci, []

    for key, pooled in runs.items():
        loci[place[key]] = [tree for run in sorted(pooled, key=lambda run: run.samples[0].file) for tree in run.samples]
    length = min((len(loci[i]) for i in place.values() if len(loci[i]) > 1), default=1)
    loci = [_thin(trees, length) for trees in loci]

    posteriors = [run for pooled in runs.values() for run in pooled]
    written, dropped = sum(run.written for run in posteriors), sum(run.burn_in for run in posteriors)
    notes = [
        f"Read {counted(len(posteriors), 'file')} as the posterior of {counted(len(runs), 'locus', 'loci')}, and "
        f"dropped the first 10% of each as burn-in ({dropped:,} of {counted(written, 'sample')})."
    ]
    if len(posteriors) > len(runs):
        several = sum(len(pooled) > 1 for pooled in runs.values())
        notes.append(f"Pooled the MrBayes runs of {counted(several, 'locus', 'loci')}.")
    if sum(len(loci[i]) for i in place.values()) < written - dropped:
        notes.append(f"Thinned the posteriors evenly to {counted(length, 'sample')} each.")
    return loci, notes


def name_loci(loci: list[list[TreeText]]) -> tuple[str, ...]:
    """Each locus's tree name or else its file's name, if no other locus has it; failing both, its number from 1."""
    own = [trees[0].name if len(trees) == 1 and not _SAMPLE_NAME.fullmatch(trees[0].name) else "" for trees in loci]
    stem_of = {file: file_stem(file) for file in {trees[0].file for trees in loci}}
    stems = [stem_of[trees[0].file] for trees in loci]
    own_count, stem_count = Counter(own), Counter(stems)
    numbers = tuple(map(str, range(1, len(loci) + 1)))
    names = tuple(
        name if name and own_count[name] == 1 else stem if stem_count[stem] == 1 else number
        for name, stem, number in zip(own, stems, numbers, strict=True)
    )
    return names if len(set(names)) == len(names) else numbers


def _thin(trees: list[TreeText], count: int) -> list[TreeText]:
    if len(trees) <= count:
        return trees
    return [trees[i] for i in ((np.arange(count) + 0.5) * len(trees) / count).astype(int)]
