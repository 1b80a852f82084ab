"""The simulations of all four questions. They go in cached batches, so one question takes up where another stopped."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from iglass_core.accuracy import Accuracy, Errors, Figure, Score, accuracy
from iglass_core.cache import cached
from iglass_core.checks import Floats

from .design import Design, Point

_TIPS_A_BATCH = 100_000  # about 70 ms
_TIPS_A_SET = 150  # what a data set costs besides its tips
_LEAST_SETS = 10  # a batch must show its own standard errors
_SECONDS_A_SCENE = 0.04


def _mean(first: Figure, second: Figure, weight: Floats | float, other: Floats | float) -> Figure:
    """The weighted mean of two independent figures, or the one that has a value."""
    weights = np.array([weight * ~np.isnan(first.value), other * ~np.isnan(second.value)])
    total = weights.sum(axis=0)
    weights = weights / np.where(total == 0, np.nan, total)
    values, errors = np.nan_to_num([[first.value, second.value], [first.error, second.error]]) * weights
    return Figure(values.sum(axis=0), np.hypot(*errors))


def pooled(first: Accuracy, second: Accuracy) -> Accuracy:
    """The scores of two batches together. A ratio to GLASS is weighted by GLASS's total, which keeps it exact."""
    m, n = first.replicates, second.replicates

    def errors(method: str, part: str) -> Errors:
        a, b, glass_a, glass_b = (getattr(getattr(x, k), part) for k in (method, "glass") for x in (first, second))
        return Errors(
            _mean(a.bias, b.bias, m, n),
            _mean(a.mse, b.mse, m, n),
            _mean(a.bias_ratio, b.bias_ratio, m * glass_a.bias.value, n * glass_b.bias.value),
            _mean(a.mse_ratio, b.mse_ratio, m * glass_a.mse.value, n * glass_b.mse.value),
            _mean(a.coverage, b.coverage, m, n),
        )

    def score(method: str) -> Score:
        topology = _mean(getattr(first, method).topology, getattr(second, method).topology, m, n)
        return Score(errors(method, "nodes"), errors(method, "overall"), topology)

    kept = (m * first.kept + n * second.kept) / (m + n)
    return replace(
        first, replicates=m + n, glass=score("glass"), iglass=score("iglass"), default=score("default"), kept=kept
    )


def _batches(point: Point) -> int:
    n = len(point.tree.names)
    cost = point.loci * point.lineages * n + 4 * n * n + _TIPS_A_SET
    return max(1, min(round(point.sets * cost / _TIPS_A_BATCH), point.sets // _LEAST_SETS))


@cached
def _extended(point: Point, batch: int, before: Accuracy | None) -> Accuracy:
    """The scores `before` this batch, with its own."""
    seed = int(np.random.SeedSequence([point.seed, point.loci, point.lineages, batch]).generate_state(1)[0])
    scores = accuracy(point.tree, point.loci, point.lineages, len(range(batch, point.sets, _batches(point))), seed)
    return scores if before is None else pooled(before, scores)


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
    """Ever fuller scores. Each point gets a first batch, and then all fill at the same pace."""
    points = sorted(design.points, key=lambda point: point != design.here)
    steps = [(point, batch) for point in points for batch in range(_batches(point))]
    steps.sort(key=lambda step: step[1] / _batches(step[0]))
    scores: dict[Point, Accuracy] = {}
    shown = time.perf_counter()
    for done, (point, batch) in enumerate(steps, 1):
        scores[point] = _extended(point, batch, scores.get(point))
        if done == len(steps) or time.perf_counter() > shown + _SECONDS_A_SCENE:
            yield Run(design, dict(scores), done / len(steps) if done < len(steps) else None)
            shown = time.perf_counter()
