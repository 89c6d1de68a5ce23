"""Places in long work where a server may hold it up for another caller, or drop it."""

from collections.abc import Callable
from contextvars import ContextVar

ON_PAUSE_POINT: ContextVar[Callable[[], None] | None] = ContextVar("on_pause_point", default=None)


def pause_point() -> None:
    """Call it with no lock held, and with nothing half done that other work shares."""
    if listener := ON_PAUSE_POINT.get():
        listener()
