"""The page in Chromium, beside a plain Panel app: from a key press, a click or a new address to the last paint.

Set IGLASS_PEER_APP to the path of another Panel app to use it as the plain one.
"""

import contextlib
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from iglass.views.registry import VIEWS
from tests import driving

from .common import Row

OWN_PEER = str(Path(__file__).with_name("plain_app.py"))
PRESSES = 5

# Notes when a canvas is drawn on, first and last, since the page opened or a key or button went down.
WATCH = """
window.watch = {start: 0}
for (const name of ["fill", "fillText", "stroke", "drawImage"]) {
  const draw = CanvasRenderingContext2D.prototype[name]
  CanvasRenderingContext2D.prototype[name] = function () {
    draw.apply(this, arguments)
    watch.last = performance.now()
    watch.long ||= isWorking()
    if (watch.burst === undefined || watch.last - watch.burst < 20) watch.burst = watch.last
  }
}
window.isWorking = () => Bokeh.index.roots[0].shadow_el.querySelector(".working") !== null
for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (watch = {start: performance.now()}), true)
"""
QUIET = "(quiet) => performance.now() - (watch.last ?? watch.start + 2000) > quiet"


def painted(page) -> float | None:
    """Seconds to the end of painting; for work that fills in with progress, to the end of its first picture."""
    page.wait_for_function(f"({QUIET})(400) || (watch.long && watch.burst < performance.now() - 60)")
    watch = page.evaluate("watch")
    return (watch["burst" if watch.get("long") else "last"] - watch["start"]) / 1000 if "last" in watch else None


def opening(page, url: str) -> float:
    page.goto(url)
    page.wait_for_function(f"watch.last && (watch.long || ({QUIET})(1200))")
    return painted(page)


def presses(page, key: str = "ArrowRight") -> tuple[dict[str, list[float]], bool]:
    """For each slider that repaints, the time of each press; and whether any started long work."""
    times, long = {}, False
    for slider in page.locator("[role=slider]:visible:not(.idle *)").all():
        for _ in range(PRESSES):
            slider.press(key)
            if (taken := painted(page)) is None:
                break
            times.setdefault(slider.get_attribute("id") or "", []).append(taken)
            if page.evaluate("watch.long"):
                long = True
                stop(page)
    return times, long


def stop(page) -> None:
    """Stop long work, so that the next press is timed from rest."""
    page.locator(".page").evaluate("(page) => page.querySelector('.working [data-tool=pause]')?.click()")
    page.locator(".page[aria-busy=false]").wait_for()
    page.wait_for_function(QUIET, arg=100)


@contextlib.contextmanager
def peer(app: str, *arguments: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "panel", "serve", app, "--address", "127.0.0.1", "--port", str(port), "--warm"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--args", *arguments], **quiet) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://localhost:{port}/{Path(app).stem}"
        finally:
            server.terminate()


def measure() -> Iterator[Row]:
    with driving.chromium() as browser:

        def new_page():
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.add_init_script(WATCH)
            page.set_default_timeout(120_000)
            return contextlib.closing(page)

        def first_picture(url: str) -> float:
            times = []
            for _ in range(5):
                with new_page() as page:
                    times.append(opening(page, url))
            return statistics.median(times)

        def peer_times(app: str, *arguments: str) -> tuple[float, float]:
            with peer(app, *arguments) as url, new_page() as page:
                opened = first_picture(url)
                opening(page, url)
                return opened, statistics.median(presses(page)[0][""])

        plain_opening, plain = peer_times(os.environ.get("IGLASS_PEER_APP", OWN_PEER))
        _, dynamic = peer_times(OWN_PEER, "dynamic")
        with driving.serving() as server, new_page() as page:
            time.sleep(20)  # the server builds its empty plots while nobody is there
            yield Row("first picture after opening the page", first_picture(server.url), "plain app", plain_opening, 1)
            medians, extremes, switches = [], [], []
            for view in VIEWS.values():
                for key, question in view.questions.items():
                    url = f"{server.url}?view={view.key}&show={key}"
                    page.goto(url)
                    page.locator(".page[aria-busy=false]:not(.working)").wait_for()
                    times, long = presses(page)
                    if not times:
                        continue
                    medians.append(max(map(statistics.median, times.values())))
                    work = f"key press to paint, slowest slider: {view.key}"
                    work += f", {question.name.lower()}" * (len(view.questions) > 1) + " (first picture)" * long
                    yield Row(work, medians[-1], "plain app", plain, 5)
                    opening(page, f"{url}&n_a=100&n_b=100&L=100000")
                    stop(page)
                    extremes += [t for each in presses(page, "ArrowLeft")[0].values() for t in each]
            yield Row("the median of those", statistics.median(medians), "DynamicMap app", dynamic, 2)
            yield Row("the slowest of those", max(medians), "DynamicMap app", dynamic, 2)
            work = "key press to first picture from n = 100 and L = 100,000, 95th percentile"
            yield Row(work, float(np.percentile(extremes, 95)), "plain app's median", plain, 1)
            opening(page, f"{server.url}?view=survival")
            for view in VIEWS.values():
                page.locator(f"#view-{view.key}").click()
                switches.append(painted(page))
            yield Row("switching views, median", statistics.median(filter(None, switches)))
