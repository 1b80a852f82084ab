"""Neighbour joining, which SciPy lacks."""

import numpy as np

from .._support.checks import Floats


def neighbour_joining(distances: Floats) -> list[list[int]]:
    """The merges, children first, of the neighbour-joining tree (Saitou & Nei 1987) rooted at its midpoint."""
    n = len(distances)
    d, nodes = distances.copy(), list(range(n))
    edges: list[dict[int, float]] = [{} for _ in range(2 * n - 2)]

    def link(a: int, b: int, length: float) -> None:
        edges[a][b] = edges[b][a] = max(length, 0.0)

    for new in range(n, 2 * n - 2):
        m, sums = len(d), d.sum(axis=1)
        scores = (m - 2) * d - sums - sums[:, None]
        np.fill_diagonal(scores, np.inf)
        i, j = sorted(divmod(int(np.argmax(scores <= scores.min() + 1e-13 * sums.max())), m))
        to_i = (d[i, j] + (sums[i] - sums[j]) / (m - 2)) / 2
        link(new, nodes[i], to_i)
        link(new, nodes[j], d[i, j] - to_i)
        d[i] = d[:, i] = (d[i] + d[j] - d[i, j]) / 2
        d[j] = d[-1]
        d[:, j] = d[:, -1]
        nodes[i], nodes[j] = new, nodes[-1]
        d, nodes = d[:-1, :-1], nodes[:-1]
    link(nodes[0], nodes[1], d[0, 1])

    def walk(starts: dict[int, int]) -> tuple[dict[int, int], dict[int, float]]:
        """From `starts` (node: the neighbour to avoid) outwards: each node's way back, and its distance."""
        back, far, queue = dict(starts), dict.fromkeys(starts, 0.0), list(starts)
        for node in queue:
            for other, length in edges[node].items():
                if other != back[node]:
                    back[other], far[other] = node, far[node] + length
                    queue.append(other)
        return back, far

    def farthest(start: int, far: dict[int, float]) -> int:
        top = max(far[tip] for tip in range(n))
        return next(tip for tip in range(n) if tip != start and far[tip] >= top * (1 - 1e-12))

    start = farthest(0, walk({0: -1})[1])
    back, far = walk({start: -1})
    node = end = farthest(start, far)
    while far[back[node]] > far[end] / 2 * (1 + 1e-12):
        node = back[node]
    sides = {node: back[node], back[node]: node}
    back = walk(sides)[0]
    number, merges = {tip: tip for tip in range(n)}, []
    for inner in (node for node in reversed(back) if node >= n):
        merges.append([number[other] for other in edges[inner] if other != back[inner]])
        number[inner] = n + len(merges) - 1
    return [*merges, [number[side] for side in sides]]
