"""`infer`: from gene trees to a dated species tree, with its reasons."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from .._support.checks import InputError, one_of, real
from ..reading import assign_species, locus_information
from ..reading.sources import listed
from ..trees import GeneTrees
from . import describing, explain
from .clustering import CLUSTERINGS
from .corrections import uncorrected
from .mean import mean_dates
from .methods import CLUSTERED, METHODS, blurred, contrary_size, from_minima, population_sizes, without_zeros
from .minima import Minima
from .posteriors import summarise
from .preparing import prepare, rounding
from .result import Inference
from .studies import Flags
from .unshared import loose_splits


def infer(
    trees: GeneTrees,
    species: Mapping[str, str] | Any = None,
    *,
    loci: Any = None,
    theta: float | None = None,
    non_clock: bool = False,
    method: str = "auto",
    clustering: str = "single",
    split: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Inference:
    """Date the species tree of these gene trees. Times are in the gene trees' own units.

    A split's GLASS time is τ + V, the most recent coalescence between its two clades at any locus. The corrections
    solve τ + E[V] = that time (Jewett & Rosenberg 2012, Eq. 2). The mean-based estimate is the mean time between the
    clades less the size of their ancestral population.

    Parameters
    ----------
    trees : GeneTrees
    species : dict or path, optional
        Each tip label's species, or a map file. Without it labels are species, and ``a1^A`` means A.
    loci : dict or path, optional
        Each locus's rate and inheritance: a `Locus` for each name, or a table.
    theta : float, optional
        4Nₑμ a site, for lengths in substitutions per site: one coalescent unit is θ/2. By default it is estimated.
    non_clock : bool
        Accept trees whose tips are not level, and take half of each path's length as its time.
    method : {"auto", "nodewise", "pairwise", "approximate", "glass", "mean"}
        "auto" is "nodewise" where the minima behave as the model says, and "mean" where they do not.
    clustering : {"single", "complete", "upgma", "wpgma", "nj"}
        How "pairwise", "approximate" and "glass" make a tree of the pairs' times.
    split : str, optional
        In place of `species`: a label's species is what stands before the last of this character.
    progress : callable, optional
        Called with the share of the work that is done, from 0 to 1.

    Examples
    --------
    >>> trees = GeneTrees.from_arrays(["A", "B", "C"], [[0, 1, 2], [0, 1, 2]], [[1.0, 3.0], [1.5, 3.5]])
    >>> result = infer(trees, theta=1.0)
    >>> result.method, result.glass_tree.newick(), result.nodes[0].time
    ('nodewise', '((A:1,B:1):2,C:3);', 0.75)
    """
    if not isinstance(trees, GeneTrees):
        raise TypeError(f"trees must be GeneTrees, as read_gene_trees returns them, not {type(trees).__name__}")
    one_of("method", method, METHODS)
    one_of("clustering", clustering, CLUSTERINGS)
    size = None if theta is None else real("theta", theta, 1e-30, 1e30) / 2
    non_clock = bool(one_of("non_clock", non_clock, (False, True))) or trees.non_clock
    report = progress or (lambda share: None)
    if not non_clock:
        trees.require_level()
    assignment, known = assign_species(trees, species, split), locus_information(trees, loci)
    names = assignment.names
    studies = prepare(trees, assignment.index, known.rates, known.size_factors, non_clock)
    step, error = rounding(trees, known.rates)
    whole = Minima(studies, step)
    _require_linked(whole, names)
    report(0.15)

    outliers = _agreed(whole.far_outliers() if non_clock else whole.outliers(), whole)
    screened = whole.without(outliers)
    checks = () if non_clock else explain.checks(screened, names)
    faults = [check.name for check in checks if not check.passed]
    used = method if method != "auto" else "mean" if non_clock or faults else "nodewise"
    if faults:
        outliers = _agreed(whole.far_outliers(), whole)
        screened = whole.without(outliers)
    minima = screened if method in ("auto", "mean") else whole
    sizes = population_sizes(minima, size, fit=used != "mean")
    scaled = bool(np.isfinite(sizes.pooled).all())
    used = used if scaled else "glass"
    linkage = clustering if method in CLUSTERED else "single"
    report(0.3)

    if used == "mean":
        dates = mean_dates(minima.studies, size)
    else:
        dates = from_minima(minima, sizes, used, linkage, lambda share: report(0.3 + 0.6 * share))
        dates = dates if non_clock else blurred(dates, minima, error)
        dates = summarise(without_zeros(dates, minima) if method == "auto" else dates, minima.studies, linkage)
    zeros, shared = int((~dates.dated).sum()), np.isfinite(minima.studies.least[0])
    loose, unplaced = loose_splits(dates, shared)
    if method in ("auto", "mean") and scaled:
        dates = replace(dates, dated=dates.dated & ~loose, high=np.where(loose, np.nan, dates.high))
    report(0.9)

    nodes = describing.nodes(dates, whole, minima, names, trees.locus_names)
    glass = summarise(uncorrected(whole.tree, sizes.pooled), studies, "single")
    outlying = tuple(compress(trees.locus_names, outliers[0]))
    tall = tuple(compress(trees.locus_names, outliers[0] & whole.tall.any(axis=0)))
    scale = np.median([node.size for node in nodes if node.size] or np.nan) if used == "mean" else sizes.pooled.mean()
    samples = studies.sets, trees.samples
    notes = list(explain.notes(method, used, clustering, faults, zeros, nodes, samples, non_clock))
    notes += [*explain.strays(method, outlying, tall), *explain.unshared(shared, unplaced, names)]
    if size and used != "glass" and (own := contrary_size(minima, size, non_clock or bool(faults))):
        notes.append(explain.contrary_theta(2 * size, 2 * own))
    report(1.0)
    return Inference(
        method=used,
        reason=explain.reason(method, used, scaled, faults, trees.loci, non_clock),
        tree=describing.tree(dates, names),
        nodes=nodes,
        glass_tree=describing.tree(glass, names),
        scale=size or describing.number(scale),
        scale_given=size is not None,
        checks=checks,
        outliers=outlying,
        notes=(*trees.notes, *assignment.notes, *known.notes, *notes),
        locus_names=trees.locus_names,
        samples=studies.sets,
        non_clock=non_clock,
    )


def _agreed(outliers: Flags, minima: Minima) -> Flags:
    """The loci that are outliers in most samples, marked in all."""
    return minima.dispensable(np.broadcast_to(outliers.mean(axis=0) > 0.5, outliers.shape))


def _require_linked(minima: Minima, names: tuple[str, ...]) -> None:
    for tree in np.flatnonzero(np.isinf(minima.tree.heights[:, -1])):
        apart = np.isinf(minima.tree.pair_heights()[tree, 0])
        first, rest = (listed(name for name, far in zip(names, apart, strict=True) if far == side) for side in (0, 1))
        raise InputError(
            f"no locus has both one of {first} and one of {rest}, so no tree can join them. "
            "Add a locus that has both, or analyse the two groups apart."
        )
