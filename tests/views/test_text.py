import itertools

import pytest

from iglass.views.kit.prose import prose
from iglass.views.kit.text import Fact, filled, number
from iglass.views.kit.theme import THEMES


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
