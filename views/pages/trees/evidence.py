"""The tests by which the automatic method chooses between minima and means."""

import textwrap
from collections.abc import Iterator

import numpy as np

from iglass_core.inference import Check, Inference
from iglass_core.inference.diagnostics.evidence import LEVELS
from iglass_core.reading.sources import listed

from ...kit import figures as f
from ...kit.controls import Settings
from ...kit.scene import Action, Cell, Question, Scene, Table
from ...kit.text import Fact, number
from ...shapes.dated_tree import METHOD_NAMES
from . import examples
from .analysis import CONTROLS, Analysis, scenes
from .inputs import EXAMPLE

_MOST_POINTS = 1000


def _figure(check: Check) -> f.Figure:
    quantity, _, unit = check.y_label.removesuffix(")").rpartition(
        " ("
    )  # a low figure's axis has room for the unit alone
    model = "the least allowed" if check.name == "zeros" else "the model"
    shown = np.unique(np.linspace(0, len(check.x) - 1, min(len(check.x), _MOST_POINTS)).round().astype(int))
    shown = shown[np.argsort(check.x[shown], kind="stable")]
    verdict = "Yes" if check.passed else "No"
    return f.Figure(
        check.name,
        f"{check.question} {verdict}.",
        f.Axis(textwrap.fill(check.x_label, 44)),
        f.Axis(unit),
        [
            f.points(check.x[shown], check.y[shown], "exact" if check.passed else "approximate", quantity, size=6),
            f.line(check.x[shown], check.expected[shown], "ink", model, dash="dotted", width=2),
        ],
        alt=f"{check.y_label} against {check.x_label}. The chance under the model is {number(check.chance, 2)}.",
    )


def _table(result: Inference) -> Table:
    rows: list[list[Cell]] = [
        [c.question, "yes" if c.passed else "no", number(c.chance, 2), LEVELS[c.name], listed(c.species)]
        for c in result.checks
    ]
    return Table("tests", "The tests", ("Test", "Answer", "Chance under the model", "Fails below", "Clade drawn"), rows)


def draw(settings: Settings) -> Iterator[Scene]:
    def answer(analysis: Analysis, result: Inference) -> Scene:
        summary, failed = analysis.summary, sum(not check.passed for check in result.checks)
        facts: dict[str, Fact | str] = {
            **summary.facts,
            **{f"{check.name}_chance": Fact(check.chance, digits=2) for check in result.checks},
            "failed": Fact(failed),
            "tests": Fact(len(result.checks)),
            "method": METHOD_NAMES[result.method],
            "reason": result.reason,
        }
        if not result.checks:
            sentence = "That cannot be tested " + ("without a clock." if result.non_clock else "on so few loci.")
        elif failed:
            sentence = "No: {failed} of {tests} tests " + ("fails." if failed == 1 else "fail.")
        else:
            sentence = ("Yes, apart from stray loci" if result.outliers else "Yes") + ": all {tests} tests pass."
        figures = [_figure(check) for check in result.checks if len(check.x)]
        names = [figure.name for figure in figures]
        others = [
            Action(name.capitalize(), {EXAMPLE: key}, chosen=key == settings[EXAMPLE])
            for key, name in (examples.NAMES.items() if analysis.example else ())
        ]
        return Scene(
            sentence + " {reason}",
            facts,
            figures,
            tables=[*([_table(result)] if result.checks else []), summary.table()],
            actions=[*analysis.fixes, *others],
            layout=[" ".join((names[k : k + 2] * 2)[:2]) for k in range(0, len(names), 2)],
            notes=[note for note in result.notes if note not in summary.notes],
        )

    return scenes(settings, answer)


QUESTION = Question(
    "evidence", "Evidence", "Can the earliest coalescences be trusted?", draw, "trees-evidence", CONTROLS
)
