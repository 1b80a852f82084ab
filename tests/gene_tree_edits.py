"""Gene trees as they reach a user: rounded, with unequal rates, mislabelled or with tips missing."""

import re
from dataclasses import replace

import numpy as np

from iglass_core.reading import parse_gene_trees
from iglass_core.trees import GeneTrees


def with_rates(trees: GeneTrees, rates) -> GeneTrees:
    """Every length times its locus's rate, or times one number."""
    rates = np.broadcast_to(rates, trees.loci)[trees.locus]
    each = np.repeat(rates, np.diff(trees.offsets))
    lengths = {name: getattr(trees, name) * each for name in ("gaps", "depths", "gap_depths")}
    return replace(trees, precision=trees.precision * rates, **lengths)


def rounded(trees: GeneTrees, unit: float, decimals: int) -> GeneTrees:
    """Written with one coalescent unit as `unit` and each branch rounded, and read again."""
    text = "\n".join(trees.newicks())
    return parse_gene_trees(re.sub(r":([^,)]+)", lambda length: f":{float(length[1]) * unit:.{decimals}f}", text))


def mislabelled(trees: GeneTrees, locus: int, one: str, other: str) -> GeneTrees:
    """With the labels of two tips of one locus swapped."""
    tips = trees.tips.copy()
    own = tips[trees.offsets[locus] : trees.offsets[locus + 1]]
    a, b = (own.tolist().index(trees.labels.index(label)) for label in (one, other))
    own[[a, b]] = own[[b, a]]
    return replace(trees, tips=tips)


def with_missing(trees: GeneTrees, share: float, rng: np.random.Generator) -> GeneTrees:
    """With each tip but the first two of each tree dropped at random."""
    keep = rng.random(len(trees.tips)) >= share
    keep[trees.offsets[:-1]] = keep[trees.offsets[:-1] + 1] = True
    kept = np.flatnonzero(keep)
    return replace(
        trees,
        offsets=np.searchsorted(kept, trees.offsets),
        tips=trees.tips[kept],
        gaps=np.maximum.reduceat(trees.gaps, kept),
        depths=trees.depths[kept],
        gap_depths=np.minimum.reduceat(trees.gap_depths, kept),
    )
