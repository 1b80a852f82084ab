"""Reports of progress from deep inside long work. A caller stops the work by raising from its callback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class _Listener:
    callback: Callable[[float], None]
    share: float = 0.0


_LISTENER: ContextVar[_Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(callback: Callable[[float], None] | None) -> Iterator[None]:
    """Send this thread's reports to `callback`."""
    token = _LISTENER.set(_Listener(callback) if callback else None)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def reached(share: float) -> None:
    """Report that this share of the work is done. The reports never go back."""
    if listener := _LISTENER.get():
        listener.share = max(listener.share, share)
        listener.callback(listener.share)


def interruption_point() -> None:
    """Repeat the last report, so that the caller may stop the work here."""
    reached(0.0)
