"""The choice of method in words, and the tests of the minima as points to plot."""

from collections.abc import Iterator

import numpy as np

from .._support.checks import Floats
from ..reading.sources import counted, listed
from . import evidence
from .evidence import LEVELS
from .methods import CLUSTERED
from .minima import Minima
from .result import Check, Node
from .studies import Flags

_QUESTIONS = {
    "zeros": "Do the earliest times lie above 0?",
    "ties": "Do the times of coalescences differ?",
    "crowding": "Do the loci's earliest times crowd against the split?",
    "rates": "Do the loci look as if they share one rate?",
}
_FAULTS = {
    "zeros": "Some loci join two species at about time 0, as gene trees estimated from few mutations do",
    "ties": "Many coalescences share a time, as they do in gene trees estimated from sequences",
    "crowding": "The earliest times trail off below the rest, as they do when gene trees carry error or rates differ",
    "rates": "A locus's deep and shallow times rise together, as they do when rates differ or gene trees carry error",
}
_NAMES = {
    "nodewise": "the node-wise correction",
    "pairwise": "the paper's exact pairwise iGLASS",
    "approximate": "the paper's approximate pairwise iGLASS",
    "glass": "the uncorrected GLASS minima",
    "mean": "the mean-based estimate",
}
_ESTIMATED = ("zeros", "ties")
_FEW_LOCI = 10
_POINTS = 200
_RANK, _TIME = "loci, from the earliest (count)", "first time between the two clades (input units)"


def reason(asked: str, used: str, scaled: bool, faults: list[str], loci: int, non_clock: bool) -> str:
    """Why method `used` gave the times, in one sentence."""
    if not scaled and asked != "glass":
        return "The trees are too few or too alike to give a population size, so these GLASS times are upper bounds."
    if asked != "auto":
        return f"You asked for {_NAMES[used]}."
    if used == "mean":
        fault = "Minima of half path lengths cannot be trusted" if non_clock else _FAULTS[faults[0]]
        return f"{fault}; the dates therefore come from mean times, not from minima."
    if loci < _FEW_LOCI:
        return (
            "The loci are too few to show any fault in the minima, so each node's minimum was corrected for its bias."
        )
    return "The earliest times behave as the model says, so each node's minimum was corrected for its bias."


def notes(
    asked: str,
    used: str,
    clustering: str,
    faults: list[str],
    undated: int,
    nodes: tuple[Node, ...],
    samples: tuple[int, int],
    non_clock: bool,
) -> Iterator[str]:
    """What else the user should know. `samples` holds the numbers of posterior samples used and read."""
    if non_clock:
        yield "The trees were not taken to follow a clock: each time is half of a path's length."
    if samples[1] > 1:
        some = f"{samples[0]:,} evenly spaced samples of {samples[1]:,}" if samples[0] < samples[1] else "all samples"
        how = "pooled" if used == "mean" else "dated one by one; times are means over them"
        yield f"Of each posterior, {some} were {how}, and intervals include their spread."
    if faults and used != "mean":
        yield f"{_FAULTS[faults[0]]}; these dates rest on minima and are likely too young."
    if set(faults) & set(_ESTIMATED):
        yield "Whether the loci share one rate was not tested: error in the gene trees would look like unequal rates."
    if clustering != "single" and asked not in CLUSTERED:
        yield f"Clustering {clustering} was not used: it applies only to the methods {', '.join(CLUSTERED)}."
    if undated:
        yield f"The data cannot date {counted(undated, 'node')}: they do not tell such a split from one at time 0."
    if used in ("nodewise", "pairwise") and (rough := sum(not node.exact for node in nodes)):
        yield f"The correction is not exact at {counted(rough, 'node')}, where it had to cap the number of lineages."


def strays(asked: str, outliers: tuple[str, ...], tall: tuple[str, ...]) -> Iterator[str]:
    """The notes that name the `outliers`, of which some are `tall`."""
    fate = "The dates leave that out" if asked in ("auto", "mean") else "Method auto would leave that out"
    early = sorted(set(outliers) - set(tall), key=outliers.index)
    for loci, where in (
        (early, "far below the others at a node, as after mislabelling or introgression"),
        (tall, "far above the others, as with another unit, a much higher rate (see --loci) or a duplicated gene"),
    ):
        if loci:
            named = f"Locus {listed(loci)} lies" if len(loci) == 1 else f"Loci {listed(loci)} lie"
            yield f"{named} {where}. {fate}."


def unshared(shared: Flags, unplaced: tuple[int, int] | None, names: tuple[str, ...]) -> Iterator[str]:
    """The note for pairs of species that no locus has, of which the tree may misplace the two `unplaced`."""
    if shared.all():
        return
    one, other = (listed([names[i]]) for i in sorted(unplaced or np.argwhere(~shared)[0]))
    count = int((~shared).sum()) // 2
    pairs = f"both {one} and {other}" + f", or {counted(count - 1, 'other pair')} of species" * (count > 1)
    if unplaced:
        yield f"No locus has {pairs}. The data cannot place these two: they may be closer than the tree shows."
    else:
        yield f"No locus has {pairs}. The tree places such a pair by way of other species."


def contrary_theta(given: float, own: float) -> str:
    """The note for a θ that the gene trees contradict."""
    return (
        f"The gene trees suggest θ of about {own:.2g}, far from the {given:.3g} that was given and used, so the dates "
        f"may be too {'young' if given > own else 'old'}. Check θ and the trees' unit, or leave θ to be estimated."
    )


def checks(minima: Minima, names: tuple[str, ...]) -> tuple[Check, ...]:
    """Each test's verdict and evidence. Among the samples of posteriors, the one with the median chance speaks.

    "rates" takes each coalescence's time as true, so it is left out where zeros or ties show that they are estimates.
    """
    found: list[Check] = []
    for name, chances in minima.chances.items():
        if name == "rates" and any(check.name in _ESTIMATED and not check.passed for check in found):
            continue
        least = chances.min(axis=1)
        sample = int(np.argsort(least)[len(least) // 2])
        split = -1 if chances.shape[1] == 1 else chances.shape[1] - 1 - int(chances[sample, ::-1].argmin())
        x, y, expected, x_label, y_label = _PLOTS[name](minima, sample, split)
        chance, species = float(least[sample]), minima.tree.clades(names, sample)[split]
        found.append(
            Check(name, _QUESTIONS[name], chance >= LEVELS[name], chance, species, x, y, expected, x_label, y_label)
        )
    return tuple(found)


Plot = tuple[Floats, Floats, Floats, str, str]


def _zeros(minima: Minima, sample: int, split: int) -> Plot:
    """The earlier half of the times, and the least that does not count as 0."""
    times = minima.arrivals.times[sample, split, : (minima.arrivals.count[sample, split] + 3) // 2]
    floor = np.full(len(times), evidence.zero_floor(minima.arrivals)[sample, split])
    return np.arange(1, len(times) + 1, dtype=np.float64), times, floor, _RANK, _TIME


def _ties(minima: Minima, sample: int, _split: int) -> Plot:
    step, reaches = minima.tie_step[[sample]], np.arange(0.5, evidence.TIE_REACH[1] + 1, dtype=np.float64)
    (pairs,) = evidence.close_pairs(minima.studies.select(np.array([sample])), step, reaches).astype(np.float64)
    x_label, y_label = "distance between two coalescence times (input units)", "pairs within this distance (count)"
    return reaches * step, pairs, pairs[-1] * reaches / reaches[-1], x_label, y_label


def _crowding(minima: Minima, sample: int, split: int) -> Plot:
    """The earliest times, and where they would be if all gaps were like the later half of them."""
    arrivals = minima.arrivals
    n = min(int(arrivals.own[sample, split]), _POINTS)
    times, rank = arrivals.times[sample, split, : n + 1], np.arange(1, n + 2, dtype=np.float64)
    steps = np.append(0.0, np.cumsum(1 / arrivals.waiting[sample, split, :n]))
    gap = arrivals.gaps[sample, split, n // 2 : n].sum() / max(n - n // 2, 1)
    expected = times[n // 2] + gap * (steps - steps[n // 2])
    return rank, times, expected, _RANK, _TIME


def _rates(minima: Minima, sample: int, _split: int) -> Plot:
    below, above, usable = (part[sample] for part in minima.rate_scores)
    x, y = below[usable], above[usable]
    x_label, y_label = "lateness below the root split (score)", "lateness above the root split (score)"
    return x, y, np.full(len(y), y.sum() / max(len(y), 1)), x_label, y_label


_PLOTS = {"zeros": _zeros, "ties": _ties, "crowding": _crowding, "rates": _rates}
