"""The whole of `iglass infer`, start-up included, on the paths that real data take.

The peers are DendroPy, which only reads the file, ASTRAL-IV (`astral4` on PATH), and our own minima on true trees.
"""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

import dendropy
import numpy as np
import psutil

from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.simulate.lineage_rates import with_lineage_rates
from iglass_core.trees import GeneTrees
from tests import scenarios
from tests.gene_tree_edits import with_rates

from ..common import Row, seconds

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
            trees = with_lineage_rates(trees, tree, rng.gamma(25, 0.04, len(tree.heights)))
        trees = with_rates(trees, scenarios.UNIT * (1 if kind == "true" else rates))
        if kind == "unrooted":
            trees = scenarios.with_lengths(trees, lambda length: rng.poisson(max(length, 0) * 1000) / 1000 + 1e-6)
        (folder / f"{kind}.nwk").write_text("\n".join(trees.newicks(digits=10)).replace("'", "") + "\n")


def _run(*command: str | Path) -> None:
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed copy starts
    subprocess.run(command, env=usual, check=True, capture_output=True)


def _timed(repeats: int, *command: str | Path) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MB as a second thread samples it."""
    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        timing = pool.submit(seconds, partial(_run, *command), repeats)
        while wait([timing], 0.05).not_done:
            with suppress(psutil.Error):
                sizes = (child.memory_info().rss for child in psutil.Process().children() if child.name() == "iglass")
                peak = max(peak, max(sizes, default=0) / 1e6)
    return timing.result(), peak


def measure() -> Iterator[Row]:
    program = shutil.which("iglass", path=sysconfig.get_path("scripts"))
    assert program, "install the project first"
    for species, individuals, loci in [(20, 4, 1_000), (20, 40, 1_000), (60, 1, 300), (2_000, 1, 50)]:
        with tempfile.TemporaryDirectory() as name:
            folder, size = Path(name), f"{species:,} species × {individuals} × {loci:,} loci"
            repeats = 1 if species * individuals > 500 else 3
            write_study(folder, species, individuals, loci)
            path = folder / "unrooted.nwk"
            ours, peak = _timed(repeats, program, "infer", path, "--outgroup", "O")
            work = f"`iglass infer`, unrooted trees, {size} ({peak:,.0f} MB)"
            if species == 20:
                reading = seconds(partial(dendropy.TreeList.get, path=path, schema="newick"), repeats)
                yield Row(work, ours, "DendroPy, reading alone", reading, 2)
            elif species == 60 and (astral := shutil.which("astral4")):
                yield Row(work, ours, "ASTRAL-IV", seconds(partial(_run, astral, "--root", "O", path), 1), 10)
            else:
                yield Row(work + ", with no astral4 on PATH to compare" * (species == 60), ours)
            means, peak = _timed(repeats, program, "infer", folder / "unequal.nwk")
            minima = seconds(partial(_run, program, "infer", folder / "true.nwk", "--method", "nodewise"), repeats)
            work = f"`iglass infer`, mean times of clock trees, {size} ({peak:,.0f} MB)"
            if species == 20:
                yield Row(work, means, "DendroPy, reading alone", reading, 2)
            yield Row(work, means, "our minima, on true trees", minima, 0.5)
