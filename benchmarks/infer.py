"""The whole of `iglass infer`, start-up included, beside the time that DendroPy needs just to read the same file."""

import functools
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

import dendropy
import msprime
import numpy as np

from .common import Row, seconds


def write_study(folder: Path, species: int, individuals: int, loci: int, missing: float = 0.0) -> list[str]:
    """Write msprime's gene trees in a random species tree, and their map. Return the command's arguments."""
    rng = np.random.default_rng(species + loci)
    demography = msprime.Demography()
    names = [f"S{i}" for i in range(species)]
    for name in names:
        demography.add_population(name=name, initial_size=0.005)
    clades, time = list(names), 0.0
    while len(clades) > 1:
        time += rng.exponential(0.02 / len(clades))
        pair = [clades.pop(rng.integers(len(clades))) for _ in range(2)]
        clades.append(demography.add_population(name=f"N{len(clades)}", initial_size=0.005).name)
        demography.add_population_split(time, derived=pair, ancestral=clades[-1])

    labels = [f"{name}_{i}" for name in names for i in range(individuals)]
    samples = dict.fromkeys(names, individuals)
    replicates = msprime.sim_ancestry(samples, demography=demography, ploidy=1, num_replicates=loci, random_seed=1)
    trees, species_map = folder / "trees.nwk", folder / "map.txt"
    with trees.open("w") as file:
        for replicate in replicates:
            kept = np.flatnonzero(rng.random(len(labels)) >= missing)
            tree = (replicate.simplify(kept) if missing else replicate).first()
            print(tree.as_newick(node_labels={i: labels[j] for i, j in enumerate(kept)}, precision=12), file=file)
    species_map.write_text("".join(f"{label} {label.split('_')[0]}\n" for label in labels))
    return [str(trees), "--map", str(species_map)]


def measure() -> Iterator[Row]:
    program = shutil.which("iglass", path=sysconfig.get_path("scripts"))
    assert program, "install the project first"
    for species, individuals, loci, missing, target in [
        (20, 4, 1_000, 0.0, 2),
        (20, 4, 10_000, 0.0, 2),
        (200, 2, 200, 0.3, None),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            arguments = write_study(Path(folder), species, individuals, loci, missing)
            ours = functools.partial(subprocess.run, [program, "infer", *arguments], check=True, capture_output=True)
            theirs = functools.partial(dendropy.TreeList.get, path=arguments[0], schema="newick")
            work = f"`iglass infer`, {species} species × {individuals} × {loci:,} loci"
            work += f", {missing:.0%} of samples missing" if missing else ""
            yield Row(work, seconds(ours), "DendroPy, reading alone", seconds(theirs, 1 if loci > 1_000 else 3), target)
