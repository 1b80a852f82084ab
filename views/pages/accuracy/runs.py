"""The simulations of all four questions. They go in cached batches, so one question takes up where another stopped."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from iglass_core._support.cache import cached
from iglass_core.accuracy import Accuracy, Tally

from .design import Design, Point

_WORK_A_BATCH = 30_000  # less than the default method takes for one data set
_WORK_A_SET = 60  # what a data set costs besides its tips
_SMALL_BATCHES, _WORK_AT_FIRST = 3, 3_000
SECONDS_A_SCENE = 0.04


class Batch(NamedTuple):
    """Some data sets of a point. `kind` is that point without its number of data sets."""

    kind: Point
    default: bool  # whether the default method dates them too
    place: int
    sets: int


def _batches(point: Point) -> list[Batch]:
    """The first few are small, for a quick first picture. Asking for more data sets changes only the last."""
    work = point.work + 4 * len(point.tree.names) ** 2 + _WORK_A_SET
    small, large = max(_WORK_AT_FIRST // work, 1 if point.sites else 2), max(_WORK_A_BATCH // work, 1)
    starts = [*range(0, _SMALL_BATCHES * small, small), *range(_SMALL_BATCHES * small, point.sets, large)]
    edges, kind = [*(start for start in starts if start < point.sets), point.sets], replace(point, sets=0)
    return [Batch(kind, False, place, end - start) for place, (start, end) in enumerate(pairwise(edges))]


@cached
def _tally(point: Point, default: bool, place: int, sets: int) -> Tally:
    entropy = [point.seed, point.loci, point.lineages, place, default]
    seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
    return Tally.simulated(point.tree, point.loci, point.lineages, sets, seed, point.sites, point.theta, default)


@dataclass(frozen=True)
class Run:
    """The scores so far of the points that have begun, which always include the one at the sliders.

    The default's scores come from data sets of its own, whose numbers are in `default_sets`.
    """

    design: Design
    scores: Mapping[Point, Accuracy]
    default_sets: Mapping[Point, int]
    by_rank: bool
    progress: float | None

    @property
    def here(self) -> Accuracy:
        return self.scores[self.design.here]


def _steps(design: Design, seen: set[Batch]) -> list[tuple[Point, Batch]]:
    """Every batch: those `seen`, then a start on each point, and then all the points at one pace."""
    turns = {}
    for point in sorted(design.points, key=lambda point: point != design.here):
        quick, kind = _batches(point), replace(point, sets=0)
        slow = [Batch(kind, True, place, 1) for place in range(design.default_sets(point))]
        for batches in (quick, slow):
            for batch in batches:
                stage = _SMALL_BATCHES if batch.default else min(batch.place, _SMALL_BATCHES)
                turns[point, batch] = batch not in seen, stage, batch.place / len(batches)
    if fresh := next((batch for batch in _batches(design.here) if batch not in seen), None):
        turns[design.here, fresh] = True, -1, 0.0  # so that the first picture is new, and does not wait for the default
    return sorted(turns, key=turns.__getitem__)


def runs(design: Design, seen: set[Batch], by_rank: bool = False) -> Iterator[Run]:
    """Ever fuller scores.

    `seen` holds the batches that this visitor has seen, and is kept up to date. They are cached, so they go into the
    first scene with one new batch, and the curves stay in place when a slider moves one point or asks for more.
    """
    steps = _steps(design, seen)
    seen &= {batch for _, batch in steps}
    ready = len(seen) + 1
    quick: dict[Point, Tally] = {}
    slow: dict[Point, Tally] = {}
    scores: dict[Point, Accuracy] = {}
    start = shown = time.perf_counter()
    for done, (point, batch) in enumerate(steps, 1):
        tallies = slow if batch.default else quick
        tallies[point] = tallies[point] + _tally(*batch) if point in tallies else _tally(*batch)
        scores.pop(point, None)
        seen.add(batch)
        wait = SECONDS_A_SCENE if done < ready else min(SECONDS_A_SCENE, (shown - start) / 4)
        if done == len(steps) or (design.here in quick and time.perf_counter() >= shown + wait):
            scores |= {one: _score(quick[one], slow.get(one), by_rank) for one in quick if one not in scores}
            counts = {one: slow[one].replicates if one in slow else 0 for one in quick}
            yield Run(design, dict(scores), counts, by_rank, done / len(steps) if done < len(steps) else None)
            shown = time.perf_counter()


def _score(quick: Tally, slow: Tally | None, by_rank: bool) -> Accuracy:
    if slow is None:
        return replace(quick.accuracy(by_rank), kept=np.nan)
    default = slow.accuracy(by_rank)
    return replace(quick.accuracy(by_rank), default=default.default, kept=default.kept)
