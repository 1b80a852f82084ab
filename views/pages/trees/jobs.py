"""Long calls on a visitor's own data. They run in that visitor's thread, so that the page can show their progress."""

import weakref
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from iglass_core._support.checks import InputError

from ...kit.controls import Settings

T = TypeVar("T")
Work = Callable[[Callable[[float], None]], T]
_PATIENCE = 0.3  # seconds for which the last picture stays, before a progress report takes its place
_POLL = 0.05


class _Job(Generic[T]):
    """Work that ends at its next report of progress once nothing refers to the job."""

    def __init__(self, worker: ThreadPoolExecutor, work: Work[T]) -> None:
        self.share, wanted = 0.0, weakref.ref(self)

        def report(share: float) -> None:
            if (job := wanted()) is None:
                raise CancelledError
            job.share = share

        def run() -> T:
            report(0.0)
            return work(report)

        self.future = worker.submit(run)


def remembered(settings: Settings, name: str, inputs: object, work: Work[T]) -> Generator[float, None, T]:
    """`Settings.remember` for long work, which is given a function to report to. Yields the share done meanwhile."""
    worker = settings.remember("worker", None, lambda: ThreadPoolExecutor(1, "iglass-own-data"))
    job, seconds = settings.remember(name, inputs, lambda: _Job(worker, work)), _PATIENCE
    while not wait([job.future], seconds).done:
        yield job.share
        seconds = _POLL
    if isinstance(error := job.future.exception(), ValueError):
        raise InputError(str(error))  # the stored error would gather a traceback that keeps the job alive
    return job.future.result()
