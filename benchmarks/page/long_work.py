"""Each question that fills in with a progress bar, from opening it to its first picture and to its last."""

from collections.abc import Iterator

from tests import driving

from ..common import Row
from .painting import EARLIER, FINISHED, go, new_page, painted, prepared, programs, questions

LONG = 0.5  # seconds: a question that is finished sooner is left to the sliders' benchmark
TARGETS = {"view=concatenation&show=zone": 2}


def _pictures(browser, program: str, addresses: list[str]) -> dict[str, tuple[float, float]]:
    """Seconds to the first and to the last picture of each question that this version has."""
    found = {}
    with prepared(program) as url, new_page(browser) as page:
        page.goto(f"{url}?view=lessons")
        page.locator(FINISHED).wait_for()
        for address in addresses:
            go(page, address)
            first = painted(page, 150)
            page.locator(FINISHED).wait_for()
            page.wait_for_function("performance.now() - (watch.last ?? 0) > 150")
            if first and not page.locator(".notice").count():
                found[address] = first, page.evaluate("watch.last - watch.start") / 1000
    return found


def measure() -> Iterator[Row]:
    names = {address: name for name, address in questions()}
    with driving.chromium() as browser:
        ours, *before = (_pictures(browser, program, list(names)) for program in programs())
    for address, times in ours.items():
        theirs = before[0].get(address) if before else None
        if max(times[1], theirs[1] if theirs else 0) > LONG:
            for index, (picture, target) in enumerate((("first", 1), ("last", TARGETS.get(address, 1)))):
                work = f"opening {names[address]}, to its {picture} picture"
                yield Row(work, times[index], EARLIER, theirs and theirs[index], target)
