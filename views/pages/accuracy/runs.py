"""The simulations of all four questions. They go in cached batches, so one question takes up where another stopped."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from iglass_core.accuracy import Accuracy, Tally
from iglass_core.cache import cached

from .design import Design, Point

_TIPS_A_BATCH = 100_000  # about 50 ms
_TIPS_A_SET = 60  # what a data set costs besides its tips
_LEAST_SETS = 10  # the first batch, which is shown at once and must have standard errors
_SECONDS_A_SCENE = 0.04
_FIRST_SECONDS = 0.002  # after the first batch: enough to gather what is cached


def _batches(point: Point) -> list[int]:
    """The data sets in each batch."""
    n, rest = len(point.tree.names), point.sets - _LEAST_SETS
    cost = point.loci * point.lineages * n + 4 * n * n + _TIPS_A_SET
    count = max(1, min(round(rest * cost / _TIPS_A_BATCH), rest // _LEAST_SETS))
    return [_LEAST_SETS, *(len(range(batch, rest, count)) for batch in range(count))]


@cached
def _tally(point: Point, batch: int, sets: int) -> Tally:
    seed = int(np.random.SeedSequence([point.seed, point.loci, point.lineages, batch]).generate_state(1)[0])
    return Tally.simulated(point.tree, point.loci, point.lineages, sets, seed)


@dataclass(frozen=True)
class Run:
    """The scores so far of the points that have begun, which always include the one at the sliders."""

    design: Design
    scores: Mapping[Point, Accuracy]
    progress: float | None

    @property
    def here(self) -> Accuracy:
        return self.scores[self.design.here]


def runs(design: Design) -> Iterator[Run]:
    """Ever fuller scores. The point that has had the least time goes next, so those that are cached fill at once."""
    points = sorted(design.points, key=lambda point: point != design.here)
    waiting = {point: deque(enumerate(_batches(point))) for point in points}
    spent, last = dict.fromkeys(points, 0.0), dict.fromkeys(points, 0.0)
    tallies: dict[Point, Tally] = {}

    def run() -> Run:
        done = sum(tally.replicates for tally in tallies.values()) / sum(point.sets for point in points)
        return Run(design, {point: tally.accuracy() for point, tally in tallies.items()}, done if waiting else None)

    due = math.inf
    while waiting:
        point = min(waiting, key=spent.__getitem__)
        if time.perf_counter() + last[point] > due:
            yield run()
            due = time.perf_counter() + _SECONDS_A_SCENE
        start = time.perf_counter()
        tally = _tally(point, *waiting[point].popleft())
        tallies[point] = tallies[point] + tally if point in tallies else tally
        last[point] = time.perf_counter() - start
        spent[point] += last[point]
        due = time.perf_counter() + _FIRST_SECONDS if due == math.inf else due
        if not waiting[point]:
            del waiting[point]
    yield run()
