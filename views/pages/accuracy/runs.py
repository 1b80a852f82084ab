"""The simulations of all four questions. They go in cached batches, so one question takes up where another stopped."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from iglass_core.accuracy import Accuracy, Tally
from iglass_core.cache import cached

from .design import Design, Point

_TIPS_A_BATCH = 100_000  # about 50 ms
_TIPS_A_SET = 60  # what a data set costs besides its tips
_SMALL_BATCHES, _TIPS_AT_FIRST = 3, 5_000
_SECONDS_A_SCENE = 0.04


def _batches(point: Point) -> list[int]:
    """The data sets in each batch. The first few are small, for a quick first picture."""
    n = len(point.tree.names)
    cost = point.loci * point.lineages * n + 4 * n * n + _TIPS_A_SET
    first = min(max(_TIPS_AT_FIRST // cost, 2), point.sets // _SMALL_BATCHES)
    rest = point.sets - _SMALL_BATCHES * first
    count = min(math.ceil(rest * cost / _TIPS_A_BATCH), rest)
    return [first] * _SMALL_BATCHES + [len(range(batch, rest, count)) for batch in range(count)]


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


def runs(design: Design, reached: dict[Point, int]) -> Iterator[Run]:
    """Ever fuller scores. Each point gets a first batch, and then all fill at the same pace.

    `reached` counts each point's batches that this visitor has seen, and is kept up to date. They are cached, so they
    go into the first scene, and the curves stay in place when a slider moves only one point.
    """
    for point in reached.keys() - design.points:
        del reached[point]
    reached.setdefault(design.here, 1)
    points = sorted(design.points, key=lambda point: point != design.here)
    sizes = {point: _batches(point) for point in points}
    steps = [(point, batch) for point in points for batch in range(len(sizes[point]))]
    ready = [(point, batch) for point, batch in steps if batch < reached.get(point, 0)]
    later = [(point, batch) for point, batch in steps if batch >= reached.get(point, 0)]
    steps = ready + sorted(later, key=lambda step: (min(step[1], _SMALL_BATCHES), step[1] / len(sizes[step[0]])))
    tallies: dict[Point, Tally] = {}
    start = shown = time.perf_counter()
    for done, (point, batch) in enumerate(steps, 1):
        tally = _tally(point, batch, sizes[point][batch])
        tallies[point] = tallies[point] + tally if batch else tally
        reached[point] = max(reached.get(point, 0), batch + 1)
        wait = _SECONDS_A_SCENE if done < len(ready) else min(_SECONDS_A_SCENE, (shown - start) / 4)
        if done == len(steps) or time.perf_counter() >= shown + wait:
            scores = {point: tally.accuracy() for point, tally in tallies.items()}
            yield Run(design, scores, done / len(steps) if done < len(steps) else None)
            shown = time.perf_counter()
