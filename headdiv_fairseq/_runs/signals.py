"""A request to stop, raised as Ctrl-C is, so that half-written files are removed."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """SIGTERM and SIGHUP raise `Stopped` in this block. One that is ignored, as under nohup, stays so."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {each: signal.getsignal(each) for each in numbers if is_main}
    earlier = {each: handler for each, handler in earlier.items() if handler not in (signal.SIG_IGN, None)}

    def stop(number: int, _: object) -> None:
        for each in earlier:  # a second signal must not cut the clearing up short
            signal.signal(each, signal.SIG_IGN)
        raise Stopped(number)

    try:
        for each in earlier:
            signal.signal(each, stop)
        yield
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Ctrl-C and a request to stop wait until this short block has ended."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {each: handler for each in numbers if is_main and callable(handler := signal.getsignal(each))}
    waiting: list[int] = []
    try:
        for each in earlier:
            signal.signal(each, lambda number, _: waiting.append(number))
        yield
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)
        for number in waiting[:1]:
            signal.raise_signal(number)
