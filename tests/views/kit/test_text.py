import itertools
import json
import re
from pathlib import Path

import pytest

from iglass.views.kit.numbers import read_number
from iglass.views.kit.prose import prose
from iglass.views.kit.text import ASSETS, Fact, filled, number, plain
from iglass.views.kit.theme import THEMES

TYPED = json.loads((Path(__file__).parents[2] / "data" / "typed-numbers.json").read_text("utf-8"))
FACTS = {"a": Fact(1, how="exact"), "b": Fact(2, how="exact"), "s": Fact(3, how="simulated"), "n": Fact(4)}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.12345, "0.123"),
        (-2.5, "−2.5"),
        (999.7, "1,000"),
        (12345.6, "12,346"),
        (1e-7, "10⁻⁷"),
        (2.346e-5, "2.35×10⁻⁵"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text
    assert read_number(text) == pytest.approx(value, rel=0.005)


@pytest.mark.parametrize("text", TYPED)
def test_a_typed_number_is_read_whole_or_not_at_all(text):
    assert read_number(text) == TYPED[text]


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("Y needs {a} fewer changes per site.", "Y needs 1 fewer changes per site (exact)."),
        ("From {a} to {b} at g(τ), of {n}", "From 1 to 2 at g(τ) (exact), of 4"),
        ("It is {a} too old and {s} too young.", "It is 1 too old (exact) and 3 too young (simulated)."),
        ("It is {a} more than 0.5 (or {s} less).", "It is 1 more than 0.5 (exact) (or 3 less (simulated))."),
    ],
)
def test_a_badge_never_splits_a_phrase(template, words):
    assert plain(template, FACTS) == words
    for html in (filled(template, FACTS), prose(template, FACTS)):
        assert re.sub("<.*?>", "", re.sub("<small.*?>(.*?)<", r"(\1)<", str(html))).strip() == words


def test_a_badge_waits_for_a_formula_and_a_formula_can_quote_a_fact():
    html = prose(r"It is {a} more than $\frac{1}{n} = {n}$, or so.", FACTS)
    assert re.sub("<.*?>", "", html).strip() == "It is 1 more than 1n=4 exact, or so."


@pytest.mark.parametrize(("unit", "text"), [("locus", "1 locus"), ("species", "1 species"), ("years", "1 year")])
def test_one_of_a_unit(unit, text):
    assert Fact(1, unit).text == text


def test_a_fact_is_text_and_never_a_template():
    html = filled("<i>{name}</i> {x}", {"name": "<b>{x}</b>", "x": Fact(1, "<u>")})
    assert html == "&lt;i&gt;&lt;b&gt;{x}&lt;/b&gt;&lt;/i&gt; <b>1 &lt;u&gt;</b>"


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script>",
        "![a](http://example.org/a.png)",
        "[a](javascript:x)",
        r"$\href{javascript:x}{a}$",
        r"$\text{<img src=x>}$",
    ],
)
def test_a_lecturers_markup_runs_and_fetches_nothing(text):
    assert not any(part in prose(text) for part in ("<script", "<img", 'href="javascript'))


def luminance(color):
    channels = [value / 255 for value in bytes.fromhex(color[1:])]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_contrast_meets_wcag_aa(theme):
    for role, ground in itertools.product(set(theme) - {"paper", "ground", "grid"}, ("paper", "ground")):
        low, high = sorted(luminance(theme[name]) + 0.05 for name in (role, ground))
        assert high / low >= (3 if role == "edge" else 4.5), (role, ground)


def test_no_text_points_to_a_figure_by_its_place():
    """On a phone the figures stand in one column."""
    place = (
        r"\((left|right)\)\.|\bon the (left|right)\b(?! (tree|topology))|\b(left|right)(-hand)? (figure|panel|plot)\b"
    )
    sources = [*ASSETS.rglob("*.md"), *ASSETS.glob("*.toml"), *(ASSETS.parent / "views" / "pages").rglob("*.py")]
    assert len(sources) > 50
    assert [(path.name, found[0]) for path in sources if (found := re.search(place, path.read_text("utf-8")))] == []
