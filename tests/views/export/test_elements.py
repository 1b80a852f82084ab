import holoviews as hv
import matplotlib.pyplot as plt
import pytest

from iglass.views.api import draw
from iglass_core import SpeciesPair


def test_a_curve_has_the_cores_numbers_with_their_names_and_units():
    overlay = draw(view="survival", tau=0.3, L=7, n_a=2, n_b=5, units="generations", ne=500).holoviews()
    curve = overlay.Curve.Approximate
    assert [(each.name, each.unit) for each in curve.dimensions()] == [
        ("overshoot v", "generations"),
        ("P(V ≥ v)", None),
    ]
    expected = SpeciesPair(2, 5, 7).survival(curve["overshoot v"] / 1000, 0.3, "approximate")
    assert curve["P(V ≥ v)"] == pytest.approx(expected, rel=1e-9)


def test_a_maps_cells_carry_their_values_and_its_places_are_not_called_tau():
    cells = draw(view="heatmap", n_a=2, n_b=3, measure="absolute").holoviews().Rectangles.I
    assert [dimension.name for dimension in cells.kdims[:2]] == ["x", "y"]
    (value,) = cells["difference"][(cells["τ"] == 0.5) & (cells["loci"] == 2)]
    pair = SpeciesPair(2, 3, 2)
    assert value == pytest.approx(pair.mean_overshoot(0.5, "approximate") - pair.mean_overshoot(0.5))


def test_figures_can_be_overlaid_laid_out_and_restyled():
    few, many = (draw(view="survival", L=loci).holoviews() for loci in (1, 50))
    restyled = many.Curve.Exact.relabel("50 loci").opts(backend="bokeh", color="red")
    plot = hv.render(restyled * few, backend="bokeh")
    assert plot.renderers[0].glyph.line_color == "red"
    assert plot.x_range.end == few.Curve.Exact["overshoot v"].max()
    assert plot.xaxis.axis_label == "overshoot v (coalescent units)"
    canvas = hv.render(few + many, backend="matplotlib")
    assert [len(axes.lines) for axes in canvas.axes] == [2, 2]
    plt.close(canvas)
