import csv
import re

import tutorial


def test_the_tutorials_commands_give_what_it_shows(tmp_path):
    done = list(tutorial.steps(tmp_path))
    assert [process.returncode for process, _ in done] == [2, 0, 0, 0, 0, 0]
    for process, shown in done:
        assert shown.strip() in process.stdout + process.stderr
    pictures = re.findall(r"\(pictures/(.*?)\)", (tutorial.DOCS / "tutorial.md").read_text(encoding="utf-8"))
    assert all((tmp_path / name).exists() and (tutorial.DOCS / "pictures" / name).exists() for name in pictures)
    *rows, _ = csv.DictReader((tmp_path / "dated.csv").read_text(encoding="utf-8").splitlines())
    for row, true in zip(rows, (2e6, 3e6, 4.5e6, 8e6), strict=True):
        assert float(row["age_low_95"]) < true < float(row["age_high_95"])
        assert float(row["glass"]) < float(row["time"]) / 2
