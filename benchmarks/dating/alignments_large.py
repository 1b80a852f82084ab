"""The time and memory of `iglass infer` on 200 MB of alignments. The targets are a minute and 2 GB."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from tests.msprime_alignments import bpp_text, random_study, simulate

from ..common import Row
from .alignments import command


def measure() -> Iterator[Row]:
    study = random_study(50, 1, loci=2_000, sites=1_000, rate_cv=0.3)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "loci.txt")
        path.write_text(bpp_text(study, simulate(study, 1)))
        start, memory = time.perf_counter(), 0
        process = psutil.Popen(command(path), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = max(memory, process.memory_info().rss)
            time.sleep(0.05)
        assert process.returncode == 0
    work = f"`iglass infer`, alignments of 50 species × 2 × 2,000 loci of 1,000 sites, in {memory / 1e9:.2f} GB"
    yield Row(work + ", **over 2 GB**" * (memory > 2e9), time.perf_counter() - start, "the target", 60, 1)
