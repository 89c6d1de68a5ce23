"""One thread does all the work on the model, in short turns that callers share.

A turn that runs long is held up at its pause points, while much smaller work goes first.
"""

import math
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..._pausing import ON_PAUSE_POINT

_TURN_SECONDS = 1.0  # a turn grows no further than this once each of its callers has a sentence in it
_PATIENCE = 1.0  # seconds, after which it gives way
_MOST_IN_A_TURN = 64
_GATHERING_SECONDS, _GATHERING_SHARE = 0.05, 0.1  # the longest wait for a turn's callers to come back, and of its time
_KEPT_SPEEDS = 64
_LONGEST_HOLD, _RESUMED_SECONDS = 10.0, 0.5  # one caller's turn is held up so long, then runs undisturbed for so long


@dataclass(frozen=True)
class Plan:
    """Work that comes in items. Plans with equal keys have the same `run`, and can share a call of it."""

    key: Hashable
    items: list[Any]
    sizes: list[int]  # what each costs, roughly
    run: Callable[[list[Any]], list[Any]]  # a result for each item
    finish: Callable[[list[Any]], Any]
    side_by_side: int = 1  # items that take no longer than one

    def then(self, change: Callable[[Any], Any]) -> "Plan":
        return replace(self, finish=lambda results: change(self.finish(results)))


@dataclass(eq=False)
class _Job:
    future: Future[Any]
    plan: Plan
    results: list[Any] = field(default_factory=list)

    @property
    def next_size(self) -> int:
        return self.plan.sizes[len(self.results)]


@dataclass
class _Running:
    futures: list[Future[Any]]
    size: int
    began: float = field(default_factory=time.perf_counter)  # less the time for which it was held up
    left_alone_until: float = 0.0
    holding: threading.Lock = field(default_factory=threading.Lock)  # it may have several threads

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.began


class _Dropped(BaseException):
    """No Exception, so that nothing on the way takes it for a fault."""


class Scheduler:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._new: list[tuple[Callable[[], Any], Future[Any], int]] = []
        self._jobs: list[_Job] = []  # the one that has waited longest first
        self._seconds_a_size: OrderedDict[Hashable, float] = OrderedDict()
        self._served: list[_Job] = []  # in the last turn
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="headdiv turns", daemon=True)
        self._thread.start()

    def submit(self, start: Callable[[], Any], size: int = 0) -> Future[Any]:
        """`start` gives the result, or a Plan for it. Cancelling the future drops the work. size: as a Plan's."""
        future: Future[Any] = Future()
        with self._changed:
            self._new.append((start, future, size))
            self._changed.notify()
        return future

    def close(self) -> None:
        """Waits for the present turn alone."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._new or self._jobs or self._is_closed)
                if self._is_closed:
                    return
            self._step(math.inf)

    def _step(self, most: float) -> bool:
        """Begins the new work and takes one turn, of no more than this size. False if there was none."""
        for entry in sorted((each for each in self._new if each[2] <= most), key=lambda each: each[2]):
            if entry in self._new:  # or a pause in the one before has begun it
                self._new.remove(entry)
                self._begin(*entry)
        self._jobs = [job for job in self._jobs if not job.future.done()]
        # Newcomers go first, and without the long jobs, whose sentences they would otherwise wait for a second time.
        self._jobs.sort(key=lambda job: job in self._served)
        jobs = [job for job in self._jobs if job.next_size <= most]
        self._served = self._take_a_turn(jobs, most) if jobs else []
        self._jobs += self._served
        return bool(jobs)

    def _begin(self, start: Callable[[], Any], future: Future[Any], size: int) -> None:
        try:
            with self._running([future], size):
                found = start()
                found = found.finish([]) if isinstance(found, Plan) and not found.items else found
            self._jobs.append(_Job(future, found)) if isinstance(found, Plan) else _settle(future.set_result, found)
        except (Exception, _Dropped) as error:
            _settle(future.set_exception, error)

    @contextmanager
    def _running(self, futures: list[Future[Any]], size: int) -> Iterator[_Running]:
        running = _Running(futures, size)
        self._give_way(running)
        token = ON_PAUSE_POINT.set(partial(self._give_way, running))
        try:
            yield running
        finally:
            ON_PAUSE_POINT.reset(token)

    def _give_way(self, running: _Running) -> None:
        """The longer it has run, the larger the work that may pass it. The more callers it has, the less may."""
        with running.holding:
            if all(each.cancelled() for each in running.futures):
                raise _Dropped
            callers, now = len(running.futures), time.perf_counter()
            most, longest = running.size / callers * running.seconds / _TURN_SECONDS / 2, _LONGEST_HOLD / callers
            if running.seconds < _PATIENCE or now < running.left_alone_until:
                return
            if any(size <= most for *_, size in self._new) or any(job.next_size <= most for job in self._jobs):
                with ThreadPoolExecutor(1) as fresh:  # this thread has the state and the settings of its own work
                    while fresh.submit(self._step, most).result() and time.perf_counter() < now + longest:
                        pass
                held = time.perf_counter() - now
                running.began += held
                rest = min(_RESUMED_SECONDS * callers * min(held / longest, 1), _PATIENCE)
                running.left_alone_until = time.perf_counter() + rest

    def _take_a_turn(self, jobs: list[_Job], most: float) -> list[_Job]:
        """Returns its jobs that have more to do."""
        key, has_begun = jobs[0].plan.key, bool(jobs[0].results)
        alike = [job for job in jobs if (job.plan.key, bool(job.results)) == (key, has_begun)]
        counts, size = self._fill(alike[:_MOST_IN_A_TURN], most)
        self._jobs = [job for job in self._jobs if job not in counts]
        seconds = self._run(counts, size)
        self._seconds_a_size[key] = seconds / max(size, 1)
        self._seconds_a_size.move_to_end(key)
        if len(self._seconds_a_size) > _KEPT_SPEEDS:
            self._seconds_a_size.popitem(last=False)
        unfinished = [job for job in counts if not job.future.done()]
        if len(counts) > 1:  # otherwise the first of them to come back would get a turn alone
            with self._changed:
                patience = min(_GATHERING_SECONDS, _GATHERING_SHARE * seconds)
                self._changed.wait_for(lambda: len(self._new) + len(unfinished) >= len(counts), patience)
        return unfinished

    def _fill(self, jobs: list[_Job], most: float) -> tuple[dict[_Job, int], int]:
        """How many items of each job go into this turn, and their size."""
        counts = dict.fromkeys(jobs, 1)
        size, count = sum(job.next_size for job in jobs), len(jobs)
        room = _TURN_SECONDS / max(self._seconds_a_size.get(jobs[0].plan.key, _TURN_SECONDS), 1e-9)
        waiting = deque(jobs)
        while waiting and count < _MOST_IN_A_TURN:
            job = waiting.popleft()
            place = len(job.results) + counts[job]
            if place < len(job.plan.items) and (
                size + job.plan.sizes[place] <= min(room, most) or count < job.plan.side_by_side
            ):
                size, count = size + job.plan.sizes[place], count + 1
                counts[job] += 1
                waiting.append(job)
        return counts, size

    def _run(self, counts: dict[_Job, int], size: int) -> float:
        """Returns its seconds."""
        items = [each for job, count in counts.items() for each in job.plan.items[len(job.results) :][:count]]
        try:
            with self._running([job.future for job in counts], size) as running:
                results = iter(next(iter(counts)).plan.run(items))
        except (Exception, _Dropped) as error:
            for job, count in counts.items():  # the fault may be one caller's alone
                self._run({job: count}, size) if len(counts) > 1 else _settle(job.future.set_exception, error)
            return _TURN_SECONDS
        seconds = running.seconds
        for job, count in counts.items():
            job.results += [next(results) for _ in range(count)]
            if len(job.results) == len(job.plan.items):
                self._begin(partial(job.plan.finish, job.results), job.future, sum(job.plan.sizes))
        return seconds


def _settle(setter: Callable[[Any], None], value: Any) -> None:
    with suppress(InvalidStateError):  # its caller has gone
        setter(value)
