"""The dashboard inside another Panel app. Run it with `panel serve linked_app.py`."""

import panel as pn

from iglass.views.api import explore

page = explore(view="survival", L=10)

loci = pn.widgets.IntInput.from_param(page.param.L, label="Loci in my study")  # each follows the other
plan = pn.widgets.Button(label="Plan a study")
plan.on_click(lambda _: page.param.update(address=f"view=bias&show=planner&tau={page.tau}"))
split = pn.bind(
    lambda tau, theta: f"The split is {tau * theta / 2:g} substitutions per site.", page.param.tau, page.param.theta
)

pn.Column(pn.Row(loci, plan, split), page, sizing_mode="stretch_width").servable()
