"""The loci of one study, side by side on one axis of time."""

import numpy as np

from iglass_core import SpeciesPair
from iglass_core._support.checks import Floats, Ints
from iglass_core.simulate.replayable import Studies
from iglass_core.species_tree import SpeciesTree

from ...kit import figures as f
from ...kit.text import counted, number
from ...kit.units import Units
from ...shapes.tubes import Tubes

_COLORS = ("a", "b", "ink")  # the last is for MIXED
_TINTS = ("a", "b", "edge")  # of the three tubes
_PITCH = 2.1  # from one locus's tubes to the next
_DOTS = 160
_ROOM = 400  # pixels; in a narrower figure the labels take the place of the strip
#: Shares of the figure's width: where the tubes end, the strip of all loci, and where the labels start.
_TUBES, _STRIP, _LABELS = 0.7, (0.725, 0.835), 0.88


def on_show(overshoots: Floats, tips: int) -> list[int]:
    """The loci to draw: the latest few, and always the one that sets GLASS."""
    room = 4 if tips <= 16 else 3 if tips <= 40 else 2
    best = int(overshoots.argmin())
    latest = [locus for locus in range(len(overshoots))[-room:] if locus != best]
    return sorted([best, *latest[1 - room :]])


def _sampled(overshoots: Floats) -> tuple[Ints, Ints]:
    """The loci that set a new minimum, and those that get a dot: the same, and others evenly along a log scale."""
    records = np.flatnonzero(overshoots == np.minimum.accumulate(overshoots))
    count = len(overshoots)
    spread = np.arange(count) if count <= _DOTS else np.geomspace(1, count, _DOTS).round().astype(np.int64) - 1
    return records, np.union1d(records, spread)


def _apart(heights: Floats, gap: float) -> Floats:
    """Places for labels near `heights`, in the same order, at least `gap` apart and above 0."""
    order, steps = np.argsort(heights, kind="stable"), gap * np.arange(len(heights))
    packed = heights[order] - steps
    middle = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    return (np.maximum(middle, 0) + steps)[np.argsort(order)]


def _beside(corners: Floats, lefts: Floats, scale: float) -> tuple[Floats, Floats]:
    """The x (a row a locus) and y of a shape's copies, each ended by NaN."""
    x, y = np.vstack([corners, [np.nan, np.nan]]).T
    return np.add.outer(lefts, x), y * scale


def figure(studies: Studies, study: int, overshoots: Floats, iglass: float, units: Units) -> f.Figure:
    """`overshoots` are those of the study's loci so far, and `iglass` is NaN until all are in."""
    tau, scale, count = studies.tau, units.factor, len(overshoots)
    shown, best, firsts = on_show(overshoots, sum(studies.samples)), int(overshoots.argmin()), tau + overshoots
    usual = SpeciesPair(*studies.samples, 1, *studies.sizes).mean_overshoot(tau)
    top = max(1.2 * tau + min(1.5, 20 * usual), 1.1 * firsts[shown].max())
    tubes = Tubes.of(SpeciesTree(("A", "B"), ((), (), (0, 1)), (0, 0, tau), (*studies.sizes, 1)), top)
    width = _PITCH * max(len(shown), 2) / _TUBES
    lefts = _TUBES * width / 2 + _PITCH * (np.arange(len(shown)) - len(shown) / 2) + (_PITCH - 2) / 2
    strokes, colors, marks = [], [], []
    for left, locus in zip(lefts, shown, strict=True):
        genes = studies.gene_tree(study, locus)
        strands = tubes.strands(genes, 0)
        strokes.append((strands.strokes + np.array([left, 0, left, 0])) * [1, scale, 1, scale])
        colors += [_COLORS[species] for species in strands.species.tolist()]
        marks.append(left + strands.nodes[np.abs(strands.nodes[:, 1] - firsts[locus]).argmin(), 0])
    x0, y0, x1, y1 = np.vstack(strokes).T
    wall_x, wall_y = _beside(tubes.outline(), lefts, scale)

    def across(loci: Ints) -> Floats:
        return width * np.interp(np.log1p(loci), [0, np.log(max(count, 4))], _STRIP)

    records, dotted = _sampled(overshoots)
    stairs = np.repeat(across(np.append(records, count - 1)), 2)[1:-1], np.repeat(firsts[records], 2) * scale
    tips = {i: f"locus {i + 1:,}\nfirst A–B coalescence: {number(firsts[i] * scale, 5)}" for i in {*dotted, *shown}}
    glass, best_x = firsts[best], marks[shown.index(best)]
    levels = np.array([tau, glass, tau + overshoots[best] / 2, *([] if np.isnan(iglass) else [iglass])])
    names, inks = ["τ", "GLASS", "V", "iGLASS"][: len(levels)], ["ink", "accent", "accent", "exact"][: len(levels)]
    places, edge, ruled = _apart(levels, 0.07 * top), (_STRIP[1] + 0.015) * width, np.arange(len(levels)) != 2
    reach = width * np.where(np.char.str_len(names) > 1, _LABELS, 0.955)
    ticks = {left + 1: f"{locus + 1:,}" for left, locus in zip(lefts.tolist(), shown, strict=True)}
    layers = [
        *(f.area(*_beside(tubes.corners(node), lefts, scale), tint, alpha=0.11) for node, tint in enumerate(_TINTS)),
        f.segments(wall_x[:, :-1], wall_y[:-1], wall_x[:, 1:], wall_y[1:], "edge", width=1),
        f.boxes(
            0, tau * scale, edge, glass * scale, "accent", tips=[f"V = {number((glass - tau) * scale)}"], alpha=0.16
        ),
        f.segments(0, levels[ruled] * scale, edge, levels[ruled] * scale, np.array(inks)[ruled].tolist(), width=1.3),
        f.segments(edge, levels * scale, reach, places * scale, inks, width=1.3, room=_ROOM),
        f.segments(x0, y0, x1, y1, colors, width=2.2 if sum(studies.samples) <= 40 else 1),
        f.line(*stairs, "accent", width=2, room=_ROOM),
        f.points(
            across(dotted),
            firsts[dotted] * scale,
            "muted",
            tips=[tips[i] for i in dotted],
            size=5,
            alpha=0.7,
            room=_ROOM,
        ),
        f.points(marks, firsts[shown] * scale, "ink", "first A–B coalescence", [tips[i] for i in shown], size=10),
        f.points(best_x, glass * scale, "accent", "the least of all", [tips[best]], marker="diamond", size=24),
        f.text(np.add.outer(lefts, tubes.tips), 0, ["A", "B"] * len(shown), ["a", "b"] * len(shown), anchor="below"),
        f.text(width * sum(_STRIP) / 2, 0, ["all loci"], "muted", anchor="below", room=_ROOM),
        f.text(width, places * scale, names, inks, anchor="left", size=15),
    ]
    drawn = f"{len(shown)} of its {count:,} loci" if len(shown) < count else counted(count, "locus", "loci")
    return f.Figure(
        "loci",
        f"Study {study + 1:,}: gene trees at {drawn}",
        f.Axis("locus", 0, width, ticks=ticks),
        f.Axis(units.label("time ago"), -0.11 * top * scale, top * scale),
        layers,
        alt=f"Gene trees inside the tubes of species A and B. The two species' lineages meet only above the split at "
        f"{number(tau * scale)}, and soonest at locus {best + 1:,}, at {number(glass * scale)}.",
        pinnable=False,
    )
