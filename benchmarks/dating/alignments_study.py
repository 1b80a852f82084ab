"""How well the likelihood dates msprime's alignments. docs/alignments.md has the tables.

python -m benchmarks.dating.alignments_study bpp [DATA_SETS] [--cache FOLDER]
python -m benchmarks.dating.alignments_study departures [DATA_SETS] [--only WORD]
"""

import argparse
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import iglass_core as ig
from iglass_core.reading import Upload
from tests.msprime_alignments import STUDIES, Study, as_alignments, random_study, simulate

from .bpp import run_bpp

Loci = list[np.ndarray]


def _spoiled(loci: Loci) -> Loci:
    """Three loci have a paralogue in one species, one has a sequence out of register, and one has a contaminant."""
    rng = np.random.default_rng(len(loci))
    for i in range(3):
        loci[i][2 * i : 2 * i + 2] ^= (rng.integers(1, 4, 500) * (rng.random(500) < 0.2)).astype(np.uint8)
    loci[3][3, 200:] = np.roll(loci[3][3, 200:], 1)
    loci[4][:2] = loci[4][-2:]
    return loci


class Case(NamedTuple):
    study: Study
    unphased: bool = False
    edit: Callable[[Loci], Loci] = list


_EVEN = replace(STUDIES["unequal sizes"], thetas=(0.01,) * 9, times=(0.004, 0.008, 0.006, 0.015))
_YOUNG = replace(_EVEN, sequences=4, times=(0.001, 0.002, 0.0015, 0.003))
_APART = Study(((0, 1), (4, 2), (5, 3)), (0.025, 0.04, 0.06), (0.01,) * 7, loci=200, rate_cv=0.3)
_RELAXED = random_study(8, 3, loci=200, sequences=1)
DEPARTURES = {
    "none": Case(_EVEN),
    "5 loci": Case(replace(_EVEN, loci=5)),
    "loci of 5,000 sites": Case(replace(_EVEN, loci=50, sites=5_000)),
    "20 species": Case(random_study(20, 2, rate_cv=0.3)),
    "HKY+Γ, shape 0.5": Case(replace(_EVEN, site_shape=0.5)),
    "HKY+Γ, shape 0.3, root at 0.15": Case(replace(_EVEN, site_shape=0.3, times=(0.02, 0.08, 0.06, 0.15), rate_cv=0.3)),
    "phased, 4 per species": Case(replace(_EVEN, sequences=4)),
    "the same, unphased": Case(replace(_EVEN, sequences=4), unphased=True),
    "phased, root at 0.3 θ": Case(_YOUNG),
    "the same, unphased ": Case(_YOUNG, unphased=True),
    "5 bad loci in 100": Case(_EVEN, edit=_spoiled),
    **{f"recombination {rate:g} × mutation": Case(replace(_EVEN, recombination=rate)) for rate in (0.25, 1, 5)},
    **{f"migration {rate:g}": Case(replace(_APART, migration={(0, 1): rate})) for rate in (0, 0.02, 0.1)},
    **{f"lineage rates vary by {cv:.0%}": Case(replace(_RELAXED, lineage_cv=cv)) for cv in (0.1, 0.4)},
}


def _dated(study: Study, loci: Loci, unphased: bool = False) -> tuple[ig.inference.Inference, np.ndarray]:
    """The result on the true tree, and each split's time and interval as shares of the truth (3, splits)."""
    given = {
        "species_tree": Upload("true tree", study.newick()),
        "outgroup": study.outgroup if study.lineage_cv else None,
    }
    result = ig.infer(as_alignments(study, loci, unphased), split="_", **given)
    nodes = {node.species: node for node in result.nodes}
    found = [(nodes[clade].time, *(nodes[clade].interval or (None, None))) for clade in study.clades]
    return result, np.array(found, dtype=float).T / study.times


def _scores(shares: np.ndarray) -> tuple[float, float, float]:
    """The relative RMSE, the coverage and the mean relative width of dated splits (3, splits)."""
    time, low, high = shares[:, np.isfinite(shares[0])]
    return np.sqrt(np.mean((time - 1) ** 2)), np.mean((low <= 1) & (high >= 1)), np.mean(high - low)


def _bpp(study: Study, loci: Loci, cached: Path | None) -> np.ndarray:
    times = np.load(cached) if cached and cached.exists() else run_bpp(study, loci, 500, 1_200).times
    if cached:
        np.save(cached, times)
    return np.vstack([times.mean(axis=0), np.quantile(times, [0.025, 0.975], axis=0)]) / study.times


def beside_bpp(seeds: range, cache: Path | None) -> Iterator[str]:
    yield "| data | RMSE | BPP's | ratio | coverage | BPP's | width over BPP's |\n|---|---|---|---|---|---|---|"
    found = {}
    for name, study in STUDIES.items():
        both = []
        for seed in seeds:
            loci = simulate(study, seed)
            both.append([_dated(study, loci)[1], _bpp(study, loci, cache and cache / f"{name} {seed}.npy")])
        found[name] = np.concatenate(both, axis=2)
    for name, both in (found | {"pooled": np.concatenate(list(found.values()), axis=2)}).items():
        (error, covered, width), (peer, peer_covered, peer_width) = map(_scores, both)
        cells = f"{error:.3f} | {peer:.3f} | {error / peer:.2f} | {covered:.0%} | {peer_covered:.0%}"
        yield f"| {name} | {cells} | {width / peer_width:.2f} |"


def departures(seeds: range, only: str) -> Iterator[str]:
    yield "| departure | bias | median miss | coverage | width | splits with gene flow | loci left out |"
    yield "|---|---|---|---|---|---|---|"
    for name, (study, unphased, edit) in DEPARTURES.items():
        if only in name:
            results, found = zip(*(_dated(study, edit(simulate(study, seed)), unphased) for seed in seeds), strict=True)
            shares = np.hstack(found)
            _, covered, width = _scores(shares)
            errors = f"{np.nanmean(shares[0]) - 1:+.1%} | {np.nanmedian(np.abs(shares[0] - 1)):.1%}"
            flow = np.mean([sum(node.gene_flow for node in result.nodes) for result in results])
            left_out = np.mean([len(result.outliers) for result in results])
            yield f"| {name.strip()} | {errors} | {covered:.0%} | {width:.0%} | {flow:.2f} | {left_out:.2f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.dating.alignments_study")
    parser.add_argument("table", choices=["bpp", "departures"])
    parser.add_argument("data_sets", nargs="?", type=int, default=30, help="for each row")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep BPP's chains")
    parser.add_argument("--only", default="", help="only the departures whose names have this word")
    args = parser.parse_args()
    if args.table == "bpp" and not shutil.which("bpp"):
        parser.exit(message="BPP is not on PATH, so there is nothing to compare with.\n")
    seeds = range(1, args.data_sets + 1)
    for line in beside_bpp(seeds, args.cache) if args.table == "bpp" else departures(seeds, args.only):
        print(line, flush=True)
