"""Cut work into batches that fit a token budget."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .strategies.base import Strategy

BUDGET_BEAM = 5  # the budget counts a source token once for each run at this beam width
_WORTH_SHARING = 400  # tokens; less work than this is not split among threads
_WORTH_HALVING = 1200  # tokens; smaller batches lose more in their steps than a thread does by waiting

Lengths = Mapping[int, int]  # in tokens, by each sentence's index


@dataclass(frozen=True)
class Batch:
    sentences: list[int]
    runs: range


@dataclass(frozen=True)
class SearchTask:
    """One search over one tree of prefixes."""

    sentences: list[int]
    runs: dict[int, range]  # by the strategy's index


def plan_batches(
    lengths: Lengths, runs: int, width: int, max_tokens: int, max_sentences: int | None, one_length: bool
) -> list[Batch]:
    """Longest sentences first. A sentence whose runs exceed the budget has them split."""
    order = sorted(lengths, key=lambda index: -lengths[index])
    batches, start = [], 0
    while start < len(order):
        longest = lengths[order[start]]
        fitting_runs = max(1, max_tokens * BUDGET_BEAM // (width * longest))
        count = min(max(1, fitting_runs // runs), max_sentences or len(order))
        sentences = [index for index in order[start : start + count] if not one_length or lengths[index] == longest]
        for first in range(0, runs, fitting_runs):
            batches.append(Batch(sentences, range(first, min(first + fitting_runs, runs))))
        start += len(sentences)
    return batches


def plan_alone(
    lengths: Lengths, strategy: Strategy, max_tokens: int, max_sentences: int | None, one_length: bool = False
) -> list[Batch]:
    size = strategy.group
    lengths = _within(lengths, strategy.source_lengths)
    groups = plan_batches(lengths, strategy.runs // size, size * strategy.width, max_tokens, max_sentences, one_length)
    return [Batch(each.sentences, range(each.runs.start * size, each.runs.stop * size)) for each in groups]


def plan_work(
    all_lengths: Lengths,
    strategies: Sequence[Strategy],
    max_tokens: int,
    max_sentences: int | None,
    shares: int,
    fewest_shares: int,
) -> list[SearchTask]:
    """Strategies of one temperature share a tree wherever all their runs of a sentence fit the budget.

    Little work goes in smaller batches, about `shares` of them, so that no thread stands idle.
    Very little goes in `fewest_shares` even ones. The largest come first, so that the threads end together.
    """
    work, groups = [], dict[tuple[float, range], dict[int, Strategy]]()
    for index, each in enumerate(strategies):
        groups.setdefault((each.temperature, each.source_lengths), {})[index] = each
    for (_, source_lengths), group in groups.items():
        lengths = _within(all_lengths, source_lengths)
        width = sum(each.runs * each.width for each in group.values())
        share = max(sum(lengths.values()) * width // BUDGET_BEAM // shares, _WORTH_SHARING)
        budget = max_tokens if shares == 1 else min(max_tokens, share)
        if fewest_shares < shares and share < _WORTH_HALVING:
            budget = _even_budget(lengths, width, range(budget, max_tokens + 1), fewest_shares)
        for batch in plan_batches(lengths, 1, width, budget, max_sentences, False):
            longest = lengths[batch.sentences[0]]
            if longest * width <= max_tokens * BUDGET_BEAM:
                work.append(SearchTask(batch.sentences, {index: range(each.runs) for index, each in group.items()}))
                continue
            for index, strategy in group.items():
                work += [
                    SearchTask(batch.sentences, {index: part.runs})
                    for part in plan_alone({0: longest}, strategy, max_tokens, 1)
                ]

    def size(task: SearchTask) -> int:
        width = sum(len(runs) * strategies[index].width for index, runs in task.runs.items())
        return width * sum(all_lengths[index] for index in task.sentences)

    return sorted(work, key=size, reverse=True)


def _within(lengths: Lengths, wanted: range) -> Lengths:
    return {index: length for index, length in lengths.items() if length in wanted}


def _even_budget(lengths: Lengths, width: int, budgets: range, count: int) -> int:
    """The least that gives no more than `count` batches, or else the most."""

    def is_enough(budget: int) -> bool:
        return len(plan_batches(lengths, 1, width, budget, None, False)) <= count

    return budgets[bisect_left(budgets, True, hi=len(budgets) - 1, key=is_enough)]
