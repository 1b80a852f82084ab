"""`python -m benchmarks.method_study [TABLE...]` prints the accuracy tables of docs/methods.md, on msprime's trees."""

import argparse
import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path

import dendropy
import numpy as np
from threadpoolctl import threadpool_limits

from iglass_core.accuracy import PAPER_TREES, Tally
from iglass_core.inference import Inference, Tree, infer
from iglass_core.inference.studies import Studies
from iglass_core.reading import parse_gene_trees
from iglass_core.simulate.estimated_trees import alignments, estimate_gene_trees
from iglass_core.species_tree import SpeciesTree
from iglass_core.trees import GeneTrees
from tests import msprime_trees
from tests.gene_tree_edits import mislabelled, rounded, with_rates

THETA = 0.01
TREES = {
    name: SpeciesTree.from_newick(newick)
    for name, newick in {
        **PAPER_TREES,
        "balanced": "(((A:0.8,B:0.8):1.2,(C:1.4,D:1.4):0.6):1.5,((E:0.4,F:0.4):2.1,(G:1.1,H:1.1):1.4):1);",
    }.items()
}
Table = Iterator[list[str]]


class Source:
    """Data sets from msprime, each call with a fresh seed."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def trees(self, tree: SpeciesTree, lineages: int, loci: int) -> GeneTrees:
        seed = int(self.rng.integers(1, 2**31))
        return msprime_trees.gene_trees(tree, [lineages] * len(tree.names), loci, seed)

    def uneven(self, tree: SpeciesTree) -> SpeciesTree:
        """`tree` with each branch's size drawn as √10 or 1/√10."""
        return replace(tree, sizes=tuple(self.rng.choice([10**-0.5, 10**0.5], len(tree.sizes)).tolist()))


def heights(tree: SpeciesTree) -> np.ndarray:
    return np.sort(tree.heights[len(tree.names) :])


def miss(found: Tree, truth: np.ndarray) -> float:
    """The mean relative error of the sorted node times; an undated node counts as 0."""
    return float(np.abs(np.sort([time or 0.0 for time in found.times]) / truth - 1).mean())


def coverage(result: Inference, truth: np.ndarray) -> float:
    ends = np.array([node.interval or (0, 0) for node in sorted(result.nodes, key=lambda node: node.time or 0.0)])
    return float(((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean())


def percent(values: object, digits: int = 0) -> str:
    return f"{np.mean(values):.{digits}%}"


def true_trees(source: Source) -> Table:
    yield [
        "tree",
        "lineages",
        "bias: GLASS",
        "paper's iGLASS",
        "default",
        "MSE over GLASS's",
        "coverage",
        "minima kept",
    ]
    for (name, tree), lineages in itertools.product(TREES.items(), (1, 3)):
        sets = [source.trees(tree, lineages, 20 * 1_000) for _ in range(4)]
        batches = [Studies(len(tree.names), np.ones(20), np.diff(s.offsets), s.tips, s.gaps) for s in sets]
        some, whole = (
            reduce(add, (Tally.of(tree, batch, kept_only) for batch in batches)).accuracy()
            for kept_only in (True, False)
        )
        yield [
            name,
            str(lineages),
            f"{some.glass.absolute_bias:.4f}",
            f"{some.iglass.absolute_bias:.4f}",
            f"{some.default.absolute_bias:.4f} ({whole.default.absolute_bias:.4f})",
            f"{some.default.overall.mse_ratio.value:.2f} ({whole.default.overall.mse_ratio.value:.2f})",
            percent(whole.default.overall.coverage.value, 1),
            percent(whole.kept, 1),
        ]


def hard_true_trees(source: Source) -> Table:
    yield ["data", "loci", "minima kept", "coverage", "locus named"]
    for data, loci in [
        ("sizes differ tenfold", 100),
        ("sizes differ tenfold", 300),
        ("six decimals, θ = 0.01", 20),
        ("six decimals, θ = 0.01", 300),
        ("six decimals, θ = 0.001", 300),
        ("two labels swapped at one locus", 101),
    ]:
        rows = []
        for tree, lineages, _ in itertools.product(TREES.values(), (1, 3), range(60)):
            trees, truth = source.trees(source.uneven(tree) if "sizes" in data else tree, lineages, loci), heights(tree)
            if "θ" in data:
                unit = float(data.rpartition(" ")[2]) / 2
                trees, truth = rounded(trees, unit, 6), truth * unit
            elif "swapped" in data:
                trees = mislabelled(trees, 0, tree.names[0], tree.names[-1])
            result = infer(trees)
            named = result.outliers == ("1",) if "swapped" in data else bool(result.outliers)
            rows.append((result.method == "nodewise", coverage(result, truth), named))
        yield [data, str(loci), *(percent(column, 1) for column in zip(*rows, strict=True))]


def scored(trees: GeneTrees, truth: np.ndarray) -> tuple[float, ...]:
    result = infer(trees)
    mean = result if result.method == "mean" else infer(trees, method="mean")
    errors = (miss(tree, truth) for tree in (result.glass_tree, mean.tree, result.tree))
    return (*errors, result.method == "mean", coverage(result, truth))


def estimated_trees(source: Source) -> Table:
    yield ["tree", "loci", "gene trees", "miss: GLASS", "mean", "auto", "auto takes the mean", "coverage"]
    cells = [("relaxed", loci, sites) for loci in (20, 100, 300, 1_000) for sites in (200, 500, 5_000, 0)]
    cells += [
        (name, loci, sites) for name in ("anomalous", "balanced") for loci in (20, 300) for sites in (500, 5_000, 0)
    ]
    for name, loci, sites in cells:
        tree, columns = TREES[name], []
        for lineages in (1, 3):
            rows = []
            for _ in range(min(60, max(8, 6_000 // loci))):
                trees = source.trees(tree, lineages, loci)
                if sites:
                    rows.append(scored(estimate_gene_trees(trees, sites, THETA, source.rng), heights(tree) * THETA / 2))
                else:
                    rows.append(scored(with_rates(trees, source.rng.gamma(1 / 0.09, 0.09, loci)), heights(tree)))
            columns.append(np.mean(rows, axis=0))
        both = [f"{one:.0%} / {three:.0%}" for one, three in zip(*columns, strict=True)]
        yield [name, f"{loci:,}", f"{sites:,} sites" if sites else "rates vary by 30%", *both]


def iqtree(trees: GeneTrees, sites: int, rng: np.random.Generator) -> GeneTrees:
    """IQ-TREE's Jukes–Cantor tree of each locus's simulated sequences, rooted at its midpoint."""
    with tempfile.TemporaryDirectory() as folder:
        (loci := Path(folder, "loci")).mkdir()
        for locus, states in enumerate(alignments(trees, sites, THETA, rng)):
            tips, rows = trees.tips[trees.offsets[locus] :], np.array(list("ACGT"))[states]
            fasta = (f">{trees.labels[tips[i]]}_{i}\n{''.join(row)}\n" for i, row in enumerate(rows))
            (loci / f"{locus}.fa").write_text("".join(fasta))
        options = ["-S", loci, "-m", "JC", "-fast", "-keep-ident", "-seed", "1", "-T", "1", "--prefix", f"{folder}/out"]
        subprocess.run(["iqtree2", *options], check=True, capture_output=True)
        found = dendropy.TreeList.get(path=f"{folder}/out.treefile", schema="newick", preserve_underscores=True)
    for tree in found:
        tree.reroot_at_midpoint()
    return parse_gene_trees(found.as_string("newick", unquoted_underscores=True), non_clock=True)


def likelihood_trees(source: Source) -> Table:
    yield ["lineages", "loci", "sites", "miss: GLASS", "auto", "coverage"]
    if not shutil.which("iqtree2"):
        raise SystemExit("this table needs iqtree2 on the PATH")
    tree = TREES["relaxed"]
    truth = heights(tree) * THETA / 2
    for lineages, (loci, sites, replicates) in itertools.product((1, 3), [(20, 5_000, 15), (300, 500, 6)]):
        results = [
            infer(iqtree(source.trees(tree, lineages, loci), sites, source.rng), split="_") for _ in range(replicates)
        ]
        rows = [(miss(one.glass_tree, truth), miss(one.tree, truth), coverage(one, truth)) for one in results]
        yield [str(lineages), str(loci), f"{sites:,}", *map(percent, zip(*rows, strict=True))]


TABLES = {"true": true_trees, "hard": hard_true_trees, "estimated": estimated_trees, "iqtree": likelihood_trees}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.method_study", description="Measure the methods.")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--seed", type=int, default=2012)
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table is called {', '.join(sorted(unknown))}")
    with threadpool_limits(1):
        for table in arguments.tables or TABLES:
            for number, row in enumerate(TABLES[table](Source(arguments.seed))):
                print(f"| {' | '.join(row)} |" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True)
            print()
