"""The whole of `iglass infer`, start-up included, on the paths that real data take.

The peers are DendroPy, which only reads the file, ASTRAL-IV (`astral4` on PATH), and our own minima on true trees.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import dendropy
import numpy as np

from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.trees import GeneTrees
from tests import scenarios
from tests.gene_tree_edits import with_rates

from .common import Row, seconds

KINDS = ("true", "unequal", "unrooted")


def write_study(folder: Path, species: int, individuals: int, loci: int) -> None:
    """Write one study's gene trees as `kind`.nwk, for each of the `KINDS`.

    They are true, or clock trees with unequal rates, or unrooted with those, lineage rates and 1,000 sites' error.
    """
    rng = np.random.default_rng(species + loci)
    tree = scenarios.random_tree(species - 1, 10, rng, outgroup=True)
    genes = simulate_gene_trees(tree, individuals, loci, rng)
    tips, gaps = genes.leaf_order()
    true, rates = GeneTrees.from_arrays(genes.labels, tips, gaps), rng.gamma(1 / 0.09, 0.09, loci)
    for kind in KINDS:
        trees = true
        if kind == "unrooted":
            trees = scenarios.with_lineage_rates(trees, tree, rng.gamma(25, 0.04, len(tree.heights)))
        trees = with_rates(trees, scenarios.UNIT * (1 if kind == "true" else rates))
        if kind == "unrooted":
            trees = scenarios.with_lengths(trees, lambda length: rng.poisson(max(length, 0) * 1000) / 1000 + 1e-6)
        (folder / f"{kind}.nwk").write_text("\n".join(trees.newicks(digits=10)).replace("'", "") + "\n")


def _run(*command: str | Path, peaks: list[float] | None = None) -> None:
    """Run a program, and add its peak memory in MB to `peaks`."""
    usual = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}  # as an installed copy starts
    process = subprocess.Popen(command, env=usual, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    if peaks is not None:
        peaks.append(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def measure() -> Iterator[Row]:
    program = shutil.which("iglass", path=sysconfig.get_path("scripts"))
    assert program, "install the project first"
    for species, individuals, loci in [(20, 4, 1_000), (20, 40, 1_000), (60, 1, 300), (2_000, 1, 50)]:
        with tempfile.TemporaryDirectory() as name:
            folder, size = Path(name), f"{species:,} species × {individuals} × {loci:,} loci"
            repeats = 1 if species * individuals > 500 else 3
            write_study(folder, species, individuals, loci)
            path, peaks = folder / "unrooted.nwk", list[float]()
            ours = seconds(partial(_run, program, "infer", path, "--outgroup", "O", peaks=peaks), repeats)
            work = f"`iglass infer`, unrooted trees, {size} ({max(peaks):,.0f} MB)"
            if species == 20:
                read = partial(dendropy.TreeList.get, path=path, schema="newick")
                yield Row(work, ours, "DendroPy, reading alone", seconds(read, 1), 2)
            elif species == 60 and (astral := shutil.which("astral4")):
                yield Row(work, ours, "ASTRAL-IV", seconds(partial(_run, astral, "--root", "O", path), 1), 10)
            else:
                yield Row(work + ", with no astral4 on PATH to compare" * (species == 60), ours)
            peaks.clear()
            means = seconds(partial(_run, program, "infer", folder / "unequal.nwk", peaks=peaks), repeats)
            minima = seconds(partial(_run, program, "infer", folder / "true.nwk", "--method", "nodewise"), repeats)
            work = f"`iglass infer`, mean times of clock trees, {size} ({max(peaks):,.0f} MB)"
            yield Row(work, means, "our minima, on true trees", minima, 0.5)
