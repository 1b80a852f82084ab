"""The tutorial's commands, run as its reader would run them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def steps(folder: Path):
    """Run each block of commands in `folder`. Yield each process, with the output that the tutorial shows for it."""
    shutil.copytree(DOCS / "examples" / "tutorial", folder, dirs_exist_ok=True)
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    for language, code, shown in re.findall(r"```(sh|python)\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL):
        lines = [shlex.split(line) for line in code.replace("\\\n", "").splitlines()] if language == "sh" else []
        commands = [[shutil.which(name, path=Path(sys.executable).parent), *rest] for name, *rest in lines]
        for command in commands or [[sys.executable, "-c", code]]:
            yield subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False), shown
