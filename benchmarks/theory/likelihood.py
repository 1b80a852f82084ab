"""Ranking all 105 trees against IQ-TREE's 105 fits of the same alignment, and the other work of that view."""

import functools
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from iglass_core.concatenation.patterns import caterpillar
from iglass_core.concatenation.ranking import RankedTree, rank_patterns, rank_topologies
from iglass_core.concatenation.topologies import topologies
from iglass_core.simulate.alignments import simulate_alignment
from iglass_core.site_patterns import PATTERNS, pattern_index

from ..common import Row, earlier, seconds

TREE, THETA = caterpillar(0.03), 0.01


def _rank_file(fasta: Path) -> tuple[RankedTree, ...]:
    sequences = np.array([np.frombuffer(line, dtype=np.uint8) for line in fasta.read_bytes().split()[1::2]])
    return rank_patterns(np.bincount(pattern_index(sequences.T), minlength=len(PATTERNS)))


def _against_iqtree(sites: int, target: float | None) -> Row:
    work, program = f"105 fits to a FASTA file of {sites:,} sites", shutil.which("iqtree2") or shutil.which("iqtree")
    with tempfile.TemporaryDirectory() as name:
        fasta, trees = Path(name, "genes.fasta"), Path(name, "trees.nwk")
        fasta.write_text(simulate_alignment(TREE, THETA, genes=sites // 500, sites=500).fasta(), encoding="utf-8")
        trees.write_text("".join(tree.newick() + "\n" for tree in topologies()), encoding="utf-8")
        ours = seconds(functools.partial(_rank_file, fasta), repeats=9)
        if program is None:
            return Row(f"{work} (IQ-TREE is not on PATH)", ours)
        command = [program, "-s", str(fasta), "-z", str(trees), "-m", "JC", "-n", "0", "-nt", "1", "-redo", "-quiet"]
        return Row(work, ours, "IQ-TREE", seconds(lambda: subprocess.run(command, check=True)), target)


# Runs in this checkout and in an earlier one, so it uses only documented names. It prints the seconds taken.
_TIMED = """
import time, numpy as np
from iglass_core.concatenation.patterns import caterpillar
from iglass_core.concatenation.ranking import rank_topologies
from iglass_core.concatenation.recovery import simulate_recovery
from iglass_core.concatenation.zones import zone_map
rank_topologies(caterpillar(0.5), 0.001)
start = time.perf_counter()
for k in range({repeats}):
    for _ in {work}: pass
print((time.perf_counter() - start) / {repeats})
"""


def _against_earlier(name: str, work: str, repeats: int = 1, target: float | None = None) -> Row:
    """The mean time to run through the iterable `work`, for k = 0, 1 …, each version in a process of its own."""

    def timed(python: str) -> float:
        command = [python, "-P", "-c", _TIMED.format(work=work, repeats=repeats)]
        return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)

    ours, python = timed(sys.executable), earlier("python")
    return Row(name, ours, "earlier version", timed(python), target) if python else Row(name, ours)


def measure() -> Iterator[Row]:
    yield _against_iqtree(1_000_000, target=5)
    yield _against_iqtree(20_000, target=None)
    yield Row("exact ranking, cache emptied", seconds(lambda: rank_topologies(TREE, THETA), repeats=9))
    for beta, theta, target in ((0.03, THETA, 1), (1, 2, 2), (3, 0.5, 2)):
        name = f"exact ranking at a new θ{' near saturation' * (target > 1)}, β = {beta}, θ = {theta}"
        yield _against_earlier(name, f"rank_topologies(caterpillar({beta}), {theta} * (1 + k / 2000))", 10, target)
    zones = "zone_map(np.geomspace(0.001, 1, 19), np.geomspace(1e-4, 10, 16))"
    yield _against_earlier("zone map of 19 × 16 cells", zones, target=2)
    for genes, sites in ((10_000, 500), (100_000, 1), (10_000, 10_000)):
        name = f"recovery by all methods, 40 data sets of {genes:,} genes of length {sites:,}"
        yield _against_earlier(name, f"simulate_recovery(caterpillar(0.03), {THETA}, {genes}, {sites})")
