"""`python -m benchmarks [NAME...]` prints each ratio as a Markdown table."""

import argparse
import importlib
import os
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

names = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef measure(" in path.read_text("utf-8"))
parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time the product beside its peers.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; all by default")
chosen = parser.parse_args().names or names
if unknown := set(chosen) - set(names):
    parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")

print("| work | iGLASS Explorer | peer | ratio | target |\n|---|---|---|---|---|")
for name in chosen:
    for row in importlib.import_module(f"benchmarks.{name}").measure():
        print(row, flush=True)
