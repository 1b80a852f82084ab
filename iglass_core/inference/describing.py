"""From arrays of dates to the trees and nodes of a result."""

import math

import numpy as np

from .corrections import Dates
from .minima import Minima
from .result import Node, Tree


def number(value: float | np.floating) -> float | None:
    """`value` as a plain float, or None if it is not finite."""
    return float(value) if math.isfinite(value) else None


def tree(dates: Dates, names: tuple[str, ...]) -> Tree:
    """The one tree of `dates`, with the clade that holds the first name on the left of each split."""
    first, children = list(range(len(names))), []
    for pair in dates.tree.children[0].tolist():
        left, right = sorted(pair, key=first.__getitem__)
        children.append((left, right))
        first.append(first[left])
    return Tree(names, tuple(children), tuple(map(number, np.where(dates.dated, dates.tree.heights, np.nan)[0])))


def nodes(dates: Dates, whole: Minima, used: Minima, names: tuple[str, ...], loci: tuple[str, ...]) -> tuple[Node, ...]:
    """Each split of the one tree of `dates`, which came from the loci of `used` among all those of `whole`."""
    meeting = dates.tree.meeting
    same = meeting.shape == whole.tree.meeting.shape and (meeting == whole.tree.meeting).all()
    firsts = whole.arrivals.firsts if same else whole.studies.firsts(meeting)
    glass = firsts.min(axis=2).mean(axis=0)
    if whole.studies.sets > 1:
        glass = np.take_along_axis(whole.tree.heights, dates.tree.common_ancestors(whole.tree), axis=1).mean(axis=0)
    elif np.isinf(glass).any():  # two clades that share no locus
        glass = np.where(np.isinf(glass), dates.tree.least(whole.tree.pair_heights()).mean(axis=0), glass)
    kept = np.where(used.studies.lengths.reshape(len(firsts), 1, -1) > 0, firsts, np.inf)
    counts = dates.tree.totals(used.studies.counts[0])
    dated, found = tree(dates, names), []
    for k, (clade, time) in enumerate(zip(dates.tree.clades(names), dated.times, strict=True)):
        locus = int(np.bincount(kept[:, k].argmin(axis=1)).argmax())
        sides = counts[:, dated.children[k]]
        sides = sides[sides.all(axis=1)]
        n_a, n_b = np.quantile(sides, 0.5, axis=0, method="lower").tolist() if len(sides) else (0, 0)
        others = np.delete(kept[:, k], locus, axis=1)
        times = firsts[:, k].mean(axis=0)
        times[np.isinf(times)] = np.nan
        times.flags.writeable = False
        low, high = number(dates.low[0, k]), number(dates.high[0, k])
        found.append(
            Node(
                species=clade,
                glass=float(glass[k]),
                time=time,
                interval=None if low is None or high is None else (low, high),
                exact=bool(dates.exact[0, k]),
                locus=loci[locus] if len(sides) else "",
                shift=number((others.min(axis=1) - kept[:, k].min(axis=1)).mean()) if len(sides) > 1 else None,
                times=times,
                size=number(dates.size[0, k]),
                loci=len(sides),
                n_a=n_a,
                n_b=n_b,
            )
        )
    return tuple(found)
