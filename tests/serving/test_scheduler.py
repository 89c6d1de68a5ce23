"""Who shares a turn, and who waits. The work is a stand-in that runs only when the test lets it."""

import queue
import threading
import time
from collections import deque
from contextlib import closing

import pytest

from headdiv_fairseq._pausing import pause_point
from headdiv_fairseq._serving.service import scheduler as module
from headdiv_fairseq._serving.service.scheduler import Plan, Scheduler


class Gate:
    def __init__(self, scheduler):
        self.scheduler, self.begun, self.allowed = scheduler, queue.Queue(), threading.Semaphore(0)

    def submit(self, *items, key=None):
        return self.scheduler.submit(lambda: Plan(key, list(items), [1] * len(items), self.run, "".join))

    def run(self, items):
        self.begun.put(items)
        assert self.allowed.acquire(timeout=10)
        time.sleep(0.01)
        if "!" in items:
            raise ValueError("bad")
        return [each.upper() for each in items]

    def running(self):
        return "".join(self.begun.get(timeout=10))

    def next(self):
        self.allowed.release()
        return self.running()


@pytest.fixture
def gate(monkeypatch):
    monkeypatch.setattr(module, "_TURN_SECONDS", 1e-4)
    with closing(Scheduler()) as scheduler:
        yield (made := Gate(scheduler))
        made.allowed.release(100)


def test_callers_share_a_turn_and_a_long_one_takes_many(gate):
    long = gate.submit(*"abc")
    assert gate.running() == "a"
    short = [gate.submit("x"), gate.submit("o", key="other"), gate.submit("y")]
    assert [gate.next() for _ in range(4)] == ["xy", "o", "b", "c"]
    assert [each.result(10) for each in short] == ["X", "O", "Y"] and not long.done()
    gate.allowed.release()
    assert long.result(10) == "ABC"


def test_quick_work_goes_in_larger_turns(gate, monkeypatch):
    monkeypatch.setattr(module, "_TURN_SECONDS", 1000)
    gate.submit(*"a" * 100)
    assert list(map(len, [gate.running(), gate.next(), gate.next()])) == [1, 64, 35]


def test_one_fault_fails_one_caller(gate):
    gate.submit("a")
    gate.running()
    before, bad, after = map(gate.submit, "x!y")
    assert gate.next() == "x!y"
    gate.allowed.release(4)
    assert (before.result(10), after.result(10), str(bad.exception(10))) == ("X", "Y", "bad")


def test_long_work_gives_way_to_smaller_work_and_stops_when_its_caller_leaves(gate, monkeypatch):
    def endless():
        gate.begun.put("!")
        for _ in range(20_000):
            pause_point()
            time.sleep(0.001)

    monkeypatch.setattr(module, "_TURN_SECONDS", 1000)
    monkeypatch.setattr(module, "_PATIENCE", 0.01)
    long = gate.scheduler.submit(endless, 10**9)
    gate.running()
    large, small = gate.scheduler.submit(lambda: "large", 10**9), gate.scheduler.submit(lambda: "small", 1)
    assert small.result(10) == "small" and not large.done()
    assert long.cancel() and large.result(10) == "large"


@pytest.mark.parametrize("at_once", [1, 3])
def test_eager_callers_do_not_hold_up_a_turn_of_many(gate, monkeypatch, at_once):
    def shared(items):
        gate.begun.put(items)
        for _ in range(300):
            pause_point()
            time.sleep(0.001)
        return items

    def quick(items):
        time.sleep(0.01 * len(items))
        return items

    monkeypatch.setattr(module, "_TURN_SECONDS", 1000)
    monkeypatch.setattr(module, "_PATIENCE", 0.1)
    monkeypatch.setattr(module, "_LONGEST_HOLD", 1.0)
    gate.submit("a")
    gate.running()
    many = [gate.scheduler.submit(lambda: Plan("shared", ["x"], [10**9], shared, "".join)) for _ in range(15)]
    assert gate.next() == "x" * 15
    passing, passed = deque(), 0
    while not many[0].done():
        passing.append(gate.scheduler.submit(lambda: Plan("small", ["y"], [1], quick, "".join)))
        if len(passing) == at_once:
            passing.popleft().result(10)
            passed += 1
    assert at_once < passed < 60


def test_requests_to_an_llm_fill_its_lanes(gate):
    gate.scheduler.submit(lambda: Plan(None, list("abcde"), [1] * 5, gate.run, "".join, side_by_side=3))
    assert [gate.running(), gate.next()] == ["abc", "de"]


def test_work_for_a_caller_that_has_gone_is_dropped(gate):
    running = gate.submit(*"abc")
    gate.running()
    waiting, staying = gate.submit("x"), gate.submit(*"yz")
    assert running.cancel() and waiting.cancel()
    assert [gate.next(), gate.next()] == ["y", "z"]
    gate.allowed.release()
    assert staying.result(10) == "YZ"
