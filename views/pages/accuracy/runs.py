"""The simulations of all four questions. They go in cached batches, so one question takes up where another stopped."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from iglass_core._support.cache import cached
from iglass_core.accuracy import Accuracy, Tally

from .design import Design, Point

_TIPS_A_BATCH = 60_000  # about 40 ms
_TIPS_A_SET = 60  # what a data set costs besides its tips
_SMALL_BATCHES, _TIPS_AT_FIRST = 3, 5_000
SECONDS_A_SCENE = 0.04


Batch = tuple[Point, int, int]
"""A point without its number of data sets, the batch's place among that point's, and its data sets."""


def _batches(point: Point) -> list[Batch]:
    """The first few are small, for a quick first picture. Asking for more data sets changes only the last."""
    n = len(point.tree.names)
    cost = point.loci * point.lineages * n + 4 * n * n + _TIPS_A_SET
    small, large = max(_TIPS_AT_FIRST // cost, 2), max(_TIPS_A_BATCH // cost, 1)
    starts = [*range(0, _SMALL_BATCHES * small, small), *range(_SMALL_BATCHES * small, point.sets, large)]
    edges, kind = [*(start for start in starts if start < point.sets), point.sets], replace(point, sets=0)
    return [(kind, place, end - start) for place, (start, end) in enumerate(pairwise(edges))]


@cached
def _tally(point: Point, place: int, sets: int) -> Tally:
    seed = int(np.random.SeedSequence([point.seed, point.loci, point.lineages, place]).generate_state(1)[0])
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


def runs(design: Design, seen: set[Batch]) -> Iterator[Run]:
    """Ever fuller scores. Each point gets a first batch, and then all fill at the same pace.

    `seen` holds the batches that this visitor has seen, and is kept up to date. They are cached, so they go into the
    first scene with one new batch, and the curves stay in place when a slider moves one point or asks for more.
    """
    points = sorted(design.points, key=lambda point: point != design.here)
    batches = {point: _batches(point) for point in points}
    steps = [(point, batch) for point in points for batch in batches[point]]
    seen &= {batch for _, batch in steps}
    ready = len(seen) + 1

    def turn(step: tuple[Point, Batch]) -> tuple[bool, int, float]:
        point, batch = step
        return batch not in seen, min(batch[1], _SMALL_BATCHES), batch[1] / len(batches[point])

    tallies: dict[Point, Tally] = {}
    start = shown = time.perf_counter()
    for done, (point, batch) in enumerate(sorted(steps, key=turn), 1):
        tallies[point] = tallies[point] + _tally(*batch) if point in tallies else _tally(*batch)
        seen.add(batch)
        wait = SECONDS_A_SCENE if done < ready else min(SECONDS_A_SCENE, (shown - start) / 4)
        if done == len(steps) or (design.here in tallies and time.perf_counter() >= shown + wait):
            scores = {point: tally.accuracy() for point, tally in tallies.items()}
            yield Run(design, scores, done / len(steps) if done < len(steps) else None)
            shown = time.perf_counter()
