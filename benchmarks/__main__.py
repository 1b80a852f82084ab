"""`python -m benchmarks [NAME...]` prints each ratio as a Markdown table."""

import argparse
import importlib
import os
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

here = Path(__file__).parent
paths = [path for path in sorted(here.rglob("*.py")) if "\ndef measure(" in path.read_text("utf-8")]
modules = [path.relative_to(here).with_suffix("").parts for path in paths]
names = sorted({name for module in modules for name in module})
parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time the product beside its peers.")
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"a folder or a module: {', '.join(names)}; all by default"
)
chosen = set(parser.parse_args().names or names)
if unknown := chosen - set(names):
    parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")

print("| work | iGLASS Explorer | peer | ratio | target |\n|---|---|---|---|---|")
for module in filter(chosen.intersection, modules):
    for row in importlib.import_module(".".join(("benchmarks", *module))).measure():
        print(row, flush=True)
