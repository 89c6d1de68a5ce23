"""Cut work into batches that fit a token budget, and run them side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import torch

_BUDGET_BEAM = 5  # the budget counts a source token once for each run at this beam width

Result = TypeVar("Result")


@dataclass(frozen=True)
class Batch:
    sentences: list[int]
    runs: range


def plan_batches(
    lengths: Sequence[int], runs: int, width: int, max_tokens: int, max_sentences: int | None, one_length: bool
) -> list[Batch]:
    """Longest sentences first. A sentence whose runs exceed the budget has them split."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    batches, start = [], 0
    while start < len(order):
        longest = lengths[order[start]]
        fitting_runs = max(1, max_tokens * _BUDGET_BEAM // (width * longest))
        count = min(max(1, fitting_runs // runs), max_sentences or len(order))
        sentences = [index for index in order[start : start + count] if not one_length or lengths[index] == longest]
        for first in range(0, runs, fitting_runs):
            batches.append(Batch(sentences, range(first, min(first + fitting_runs, runs))))
        start += len(sentences)
    return batches


def run_side_by_side(work: Callable[[Batch], Result], batches: list[Batch], lanes: int) -> list[Result]:
    """One batch a thread is faster than all threads on one batch: a step has many small operations."""
    lanes = min(lanes, len(batches))
    if lanes <= 1:
        return [work(batch) for batch in batches]
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(lanes, initializer=_use_threads, initargs=(max(1, threads // lanes),))
    try:
        return list(pool.map(work, batches))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # makes torch set this thread up now, and not later from another's count
    torch.set_num_threads(count)
