"""One thread does all the work on the model, in short turns that callers share."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

_TURN_SECONDS = 1.0  # a turn grows no further than this once each of its callers has a sentence in it
_MOST_IN_A_TURN = 64
_GATHERING_SECONDS, _GATHERING_SHARE = 0.05, 0.1  # the longest wait for a turn's callers to come back, and of its time
_KEPT_SPEEDS = 64


@dataclass(frozen=True)
class Plan:
    """Work that comes in items. Plans with equal keys have the same `run`, and can share a call of it."""

    key: Hashable
    items: list[Any]
    sizes: list[int]  # in characters
    run: Callable[[list[Any]], list[Any]]  # a result for each item
    finish: Callable[[list[Any]], Any]


@dataclass(eq=False)
class _Job:
    future: Future[Any]
    plan: Plan
    results: list[Any] = field(default_factory=list)


class Scheduler:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._new: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._jobs: list[_Job] = []  # the one that has waited longest first
        self._seconds_a_character: OrderedDict[Hashable, float] = OrderedDict()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="headdiv turns", daemon=True)
        self._thread.start()

    def submit(self, start: Callable[[], Any]) -> Future[Any]:
        """`start` gives the result, or a Plan for it. Cancelling the future drops whatever has not begun."""
        future: Future[Any] = Future()
        with self._changed:
            self._new.append((start, future))
            self._changed.notify()
        return future

    def close(self) -> None:
        """Waits for the present turn alone."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        served: list[_Job] = []
        while True:
            with self._changed:
                if not served:
                    self._changed.wait_for(lambda: self._new or self._jobs or self._is_closed)
                if self._is_closed:
                    return
            for _ in range(len(self._new)):
                self._begin(*self._new.popleft())
            self._jobs = [job for job in (*self._jobs, *served) if not job.future.done()]
            served = self._take_a_turn() if self._jobs else []

    def _begin(self, start: Callable[[], Any], future: Future[Any]) -> None:
        if future.cancelled():
            return
        try:
            found = start()
            if isinstance(found, Plan) and found.items:
                self._jobs.append(_Job(future, found))
            else:
                _settle(future.set_result, found.finish([]) if isinstance(found, Plan) else found)
        except Exception as error:
            _settle(future.set_exception, error)

    def _take_a_turn(self) -> list[_Job]:
        """Returns its jobs that have more to do."""
        key, has_begun = self._jobs[0].plan.key, bool(self._jobs[0].results)
        # Newcomers go without the long jobs, whose sentences they would otherwise wait for a second time.
        alike = [job for job in self._jobs if (job.plan.key, bool(job.results)) == (key, has_begun)]
        counts, size = self._fill(alike[:_MOST_IN_A_TURN])
        self._jobs = [job for job in self._jobs if job not in counts]
        began = time.perf_counter()
        self._run(counts)
        seconds = time.perf_counter() - began
        self._seconds_a_character[key] = seconds / max(size, 1)
        self._seconds_a_character.move_to_end(key)
        if len(self._seconds_a_character) > _KEPT_SPEEDS:
            self._seconds_a_character.popitem(last=False)
        unfinished = [job for job in counts if not job.future.done()]
        if len(counts) > 1:  # otherwise the first of them to come back would get a turn alone
            with self._changed:
                patience = min(_GATHERING_SECONDS, _GATHERING_SHARE * seconds)
                self._changed.wait_for(lambda: len(self._new) + len(unfinished) >= len(counts), patience)
        return unfinished

    def _fill(self, jobs: list[_Job]) -> tuple[dict[_Job, int], int]:
        """How many items of each job go into this turn, and their size."""
        counts = dict.fromkeys(jobs, 1)
        size, count = sum(job.plan.sizes[len(job.results)] for job in jobs), len(jobs)
        room = _TURN_SECONDS / max(self._seconds_a_character.get(jobs[0].plan.key, _TURN_SECONDS), 1e-9)
        waiting = deque(jobs)
        while waiting and count < _MOST_IN_A_TURN:
            job = waiting.popleft()
            place = len(job.results) + counts[job]
            if place < len(job.plan.items) and size + job.plan.sizes[place] <= room:
                size, count = size + job.plan.sizes[place], count + 1
                counts[job] += 1
                waiting.append(job)
        return counts, size

    def _run(self, counts: dict[_Job, int]) -> None:
        items = [each for job, count in counts.items() for each in job.plan.items[len(job.results) :][:count]]
        try:
            results = iter(next(iter(counts)).plan.run(items))
        except Exception as error:
            for job, count in counts.items():  # the fault may be one caller's alone
                self._run({job: count}) if len(counts) > 1 else _settle(job.future.set_exception, error)
            return
        for job, count in counts.items():
            job.results += [next(results) for _ in range(count)]
            if len(job.results) == len(job.plan.items):
                self._begin(partial(job.plan.finish, job.results), job.future)


def _settle(setter: Callable[[Any], None], value: Any) -> None:
    with suppress(InvalidStateError):  # its caller has gone
        setter(value)
