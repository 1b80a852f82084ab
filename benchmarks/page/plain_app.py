"""The peer page: two plots of five curves each, wired as Panel's tutorials do it, with arithmetic that costs nothing.

With the argument `dynamic`, the plots are HoloViews DynamicMaps instead of being made anew at each move.
"""

import sys

import holoviews as hv
import numpy as np
import panel as pn

hv.extension("bokeh")
hv.renderer("bokeh").webgl = False
V = np.linspace(0, 4, 200)


def curves(tau: float, loci: int) -> hv.Overlay:
    layers = [hv.Curve((V, np.exp(-V * (loci + extra) / (tau + 4))), label=str(extra)) for extra in range(4)]
    return hv.Overlay([*layers, hv.VLine(tau)]).opts(width=520, height=400)


sliders = [
    pn.widgets.FloatSlider(label="tau", value=0.5, end=4, step=0.05),
    pn.widgets.IntSlider(label="L", start=1, end=50),
]
wrap = hv.DynamicMap if "dynamic" in sys.argv else lambda bound: bound
pn.Row(pn.Column(*sliders), *(pn.pane.HoloViews(wrap(pn.bind(curves, *sliders))) for _ in "12")).servable()
