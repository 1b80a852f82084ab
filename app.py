"""The page, for `panel serve app.py`."""

from iglass.views.runtime.dashboard import TITLE, Dashboard

Dashboard().servable(title=TITLE)
