"""The Panel component that carries messages between the page's script and a `Visitor`."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import param
from panel.custom import JSComponent
from panel.io.resources import LOCAL_DIST
from panel.io.state import state
from threadpoolctl import threadpool_limits

from ..kit.text import asset
from .screen import PAGE_SCRIPT, STYLES, macros
from .visitor import Visitor

TITLE = "iGLASS Explorer"

# Replies are computed off the event loop, so that nobody waits for another visitor's figure. The later pieces of long
# work have a thread of their own, so that they never hold up a slider.
_PROMPT = ThreadPoolExecutor(4, "iglass-reply")
_PATIENT = ThreadPoolExecutor(1, "iglass-long-work")

threadpool_limits(1)  # the matrix products are small: on a busy machine, BLAS threads make them many times slower


class Dashboard(JSComponent):
    """The whole page. In a notebook, `address` says where it opens, such as "view=survival&L=10"."""

    address = param.String(default=None, allow_None=True)
    shell = param.String(default=str(macros("page").shell()))

    #: When any visitor last asked for something, on the clock of `time.monotonic`.
    last_message = 0.0

    _esm = PAGE_SCRIPT + asset("scripts/connection.js")
    _stylesheets = [STYLES]  # noqa: RUF012

    def __init__(self, address: str | None = None) -> None:
        super().__init__(address=address, sizing_mode="stretch_width", margin=0)
        if (document := state.curdoc) and document.session_context:
            # A websocket may reach a worker that did not serve the page, and Panel would take its styles from a CDN.
            document.template_variables.setdefault("dist_url", LOCAL_DIST)
        self._visitor = Visitor()
        self._busy = False

    async def _handle_msg(self, data: Any) -> None:  # type: ignore[override]
        if self._busy:  # the page waits for each reply, so it did not send this
            return
        self._busy, Dashboard.last_message = True, time.monotonic()
        try:
            pool = _PATIENT if data == {"more": True} else _PROMPT
            reply = await asyncio.get_running_loop().run_in_executor(pool, self._reply, data)
        finally:
            self._busy = False
        self._send_msg(reply)

    def _reply(self, message: Any) -> str:
        return json.dumps(self._visitor.reply(message), ensure_ascii=False)
