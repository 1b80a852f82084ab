"""How often long work is drawn."""

import time


class Pace:
    """Pictures come quickly at first and then less often, since each takes time from the work.

    The wait for the next is a quarter of the time up to the last, and at most `longest` seconds.
    """

    def __init__(self, longest: float) -> None:
        self._longest = longest
        self._start = self._drawn = time.perf_counter()

    def mark(self) -> None:
        """Note that a picture has just been drawn."""
        self._drawn = time.perf_counter()

    def due(self, patient: bool = False) -> bool:
        """Whether it is time for the next picture. A `patient` caller waits the longest time from the start."""
        wait = self._longest if patient else min((self._drawn - self._start) / 4, self._longest)
        return time.perf_counter() >= self._drawn + wait
