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
    if (watch.burst === undefined || watch.last - watch.burst < 50) watch.burst = watch.last
  }
}
for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (watch = {start: performance.now()}), true)
"""
QUIET = "(quiet) => performance.now() - (watch.last ?? watch.start + 2000) > quiet"


def painted(page, first: bool = False) -> float | None:
    """Seconds to the end of painting, or with `first` to the end of the first picture. None if nothing is painted."""
    page.wait_for_function(
        f"(quiet) => ({QUIET})(quiet) || ({str(first).lower()} && watch.burst < watch.last)", arg=400
    )
    watch = page.evaluate("watch")
    return (watch["burst" if first else "last"] - watch["start"]) / 1000 if "last" in watch else None


def opening(page, url: str, first: bool = False) -> float:
    page.goto(url)
    page.wait_for_function("watch.last")
    page.wait_for_function(QUIET, arg=0 if first else 1200)
    return painted(page, first)


def presses(page, key: str = "ArrowRight", first: bool = False) -> dict[str, list[float]]:
    """For each slider that repaints, the time of each press."""
    times = {}
    for slider in page.locator("[role=slider]:visible:not(.idle *)").all():
        for _ in range(PRESSES):
            slider.press(key)
            if (taken := painted(page, first)) is None:
                break
            times.setdefault(slider.get_attribute("id") or "", []).append(taken)
    return times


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
                return opened, statistics.median(presses(page)[""])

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
                    page.locator(".page:has(h1)").wait_for()
                    long = page.locator(".working").count() > 0
                    page.locator(".page[aria-busy=false]:not(.working)").wait_for()
                    if not (times := presses(page, first=long)):
                        continue
                    medians.append(max(map(statistics.median, times.values())))
                    work = f"key press to paint, slowest slider: {view.key}"
                    work += f", {question.name.lower()}" * (len(view.questions) > 1) + " (first picture)" * long
                    yield Row(work, medians[-1], "plain app", plain, 5)
                    opening(page, f"{url}&n_a=100&n_b=100&L=100000", first=True)
                    extremes += [t for each in presses(page, "ArrowLeft", first=True).values() for t in each]
            yield Row("the median of those", statistics.median(medians), "DynamicMap app", dynamic, 2)
            yield Row("the slowest of those", max(medians), "DynamicMap app", dynamic, 2)
            work = "key press to first picture from n = 100 and L = 100,000, 95th percentile"
            yield Row(work, float(np.percentile(extremes, 95)), "plain app's median", plain, 1)
            opening(page, f"{server.url}?view=survival")
            for view in VIEWS.values():
                page.locator(f"#view-{view.key}").click()
                switches.append(painted(page, first=True))
            yield Row("switching views, median", statistics.median(filter(None, switches)))
