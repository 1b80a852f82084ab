"""From a key press on each question's slowest slider to the last paint, beside two plain Panel apps."""

import statistics
from collections.abc import Iterator

import numpy as np

from tests import driving

from ..common import Row
from .painting import (
    ANSWERED,
    EARLIER,
    OWN_PEER,
    PLAIN_APP,
    go,
    new_page,
    opening,
    painted,
    prepared,
    programs,
    questions,
    stop,
)

PRESSES = 5


def _presses(page, key: str, count: int, ours: bool = True) -> tuple[list[list[float]], bool]:
    """For each slider that repaints, the time of each press; and whether any started long work.

    A slider that paints only once changes no figure: its first press merely resumed the work that was stopped.
    """
    times, long = [], False
    for slider in page.locator("[role=slider]:visible:not(.idle *)").all():
        times.append([])
        for _ in range(count):
            slider.press(key)
            if ours:
                page.locator(f"{ANSWERED}, .working").first.wait_for()
            if (taken := painted(page, 80 if ours else 400)) is None:
                break
            times[-1].append(taken)
            if page.evaluate("watch.long"):
                long = True
                stop(page)
    return [each for each in times if len(each) >= min(count, 2)], long


def _peer(browser, app: str, *arguments: str) -> float:
    with driving.panel_serving(app, *arguments) as url, new_page(browser) as page:
        opening(page, url)
        return statistics.median(np.concatenate(_presses(page, "ArrowRight", PRESSES, ours=False)[0]))


def _open(page, address: str) -> bool:
    """Open a question with its work stopped, and say whether this version has it."""
    go(page, address)
    page.locator(f"{ANSWERED}, .working").first.wait_for()
    page.wait_for_timeout(300)
    stop(page)
    return not page.locator(".notice").count()


def _slowest(browser, program: str, extremes: list[float] | None) -> dict[str, tuple[float, bool]]:
    """Each question's slowest slider, and whether its work is long. `extremes` gets the times at the far ends."""
    found = {}
    with prepared(program) as url, new_page(browser) as page:
        opening(page, url)
        page.locator(ANSWERED).wait_for()
        for name, address in questions():
            times, long = _presses(page, "ArrowRight", PRESSES) if _open(page, address) else ([], False)
            if times:
                found[name] = max(map(statistics.median, times)), long
            if times and extremes is not None and _open(page, f"{address}&n_a=100&n_b=100&L=100000"):
                extremes += [taken for (taken,) in _presses(page, "ArrowLeft", 1)[0]]
    return found


def measure() -> Iterator[Row]:
    extremes: list[float] = []
    with driving.chromium() as browser:
        plain, dynamic = _peer(browser, PLAIN_APP), _peer(browser, OWN_PEER, "dynamic")
        ours, *before = (_slowest(browser, program, None if k else extremes) for k, program in enumerate(programs()))
    for name, (taken, long) in ours.items():
        work = f"key press to paint, slowest slider: {name}" + " (first picture)" * long
        yield Row(work, taken, "plain app", plain, 8)
        if before and name in before[0]:
            yield Row("the same", taken, EARLIER, before[0][name][0], 1)
    medians = [taken for taken, _ in ours.values()]
    yield Row("the median of all questions", statistics.median(medians), "DynamicMap app", dynamic, 2)
    yield Row("the slowest of all questions", max(medians), "DynamicMap app", dynamic, 2)
    work = "key press to first picture from n = 100 and L = 100,000, 95th percentile"
    yield Row(work, float(np.percentile(extremes, 95)), "plain app's median", plain, 1)
