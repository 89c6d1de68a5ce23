"""How many requests run side by side."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_NARROWING = 4


class Lanes:
    """A slow server queues our requests, and their waiting there counts against their time."""

    def __init__(self, count: int) -> None:
        self.count, self._running, self._changed = count, 0, threading.Condition()

    @contextmanager
    def one(self) -> Iterator[int]:
        """Gives the number of lanes that there were."""
        with self._changed:
            self._changed.wait_for(lambda: self._running < self.count)
            self._running, count = self._running + 1, self.count
        try:
            yield count
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify()

    def narrow(self, before: int) -> None:
        """Once, however many of the requests that shared those lanes ask for it."""
        with self._changed:
            self.count = max(1, min(self.count, before // _NARROWING))
