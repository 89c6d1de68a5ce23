"""The n-grams of one sentence's candidates, and how far the candidates share them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class _Order:
    """The G n-grams of one length. The k-th time that a sequence has one is a kind of its own, which clips matches."""

    length: int
    start: NDArray[np.int64]  # [G], among all the sequences' items, end to end
    owner: NDArray[np.int64]  # [G]
    kind: NDArray[np.int64]  # [G]


class NGrams:
    """Of lengths 1 to `orders`, which count equally."""

    def __init__(self, sequences: Sequence[Sequence[Hashable]], orders: int = 4) -> None:
        self._count, self._orders = len(sequences), []
        symbols: dict[Hashable, int] = {}
        items = np.array([symbols.setdefault(item, len(symbols)) for each in sequences for item in each], np.int64)
        owners = np.repeat(np.arange(len(sequences)), [len(each) for each in sequences])
        grams = items
        for last in range(orders):
            if last:
                grams = _numbered(grams[:-1] * len(symbols) + items[last:])
            (start,) = np.nonzero(owners[: len(grams)] == owners[last:])  # those that stay inside one sequence
            owner, gram = owners[start], grams[start]
            kind = _numbered(_earlier_equals(owner * len(items) + gram) * len(items) + gram)
            self._orders.append(_Order(last + 1, start, owner, kind))

    @cached_property
    def matches(self) -> tuple[Matrix, Matrix]:
        """The clipped matches of each pair, [orders, n, n], and each sequence's n-grams, [orders, n]."""
        matches = np.zeros((len(self._orders), self._count, self._count))
        sizes = np.array([np.bincount(order.owner, minlength=self._count) for order in self._orders], float)
        for order, own, size in zip(self._orders, matches, sizes, strict=True):
            is_shared = np.bincount(order.kind)[order.kind] > 1  # the rest add to the diagonal alone
            kind = _numbered(order.kind[is_shared])
            present = np.zeros((self._count, kind.max(initial=0) + 1), np.float32)
            present[order.owner[is_shared], kind] = 1
            own[:] = np.einsum("ik,jk->ij", present, present)  # not `@`: BLAS would start threads
            np.fill_diagonal(own, size)
        return matches, sizes

    def expected_overlap(self, votes: Matrix, log_probs: Matrix) -> Matrix:
        """[n], the F1 with an unseen reference. votes: [n], summing to 1; log_probs: of each item, end to end.

        An n-gram counts by the share of the votes that have it, times its probability where it stands. The share
        alone overrates a guess: a search that cuts off unlikely tokens makes every candidate agree on it.
        """
        total, running = np.zeros(self._count), np.concatenate([[0], log_probs.cumsum()])
        for order in self._orders:
            share = np.bincount(order.kind, votes[order.owner])[order.kind]
            probability = np.exp(running[order.start + order.length] - running[order.start])
            sizes = np.bincount(order.owner, minlength=self._count)
            total += (
                2 * np.bincount(order.owner, share * probability, self._count) / np.maximum(sizes + votes @ sizes, 1)
            )
        return total / len(self._orders)


def _numbered(values: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.unique(values, return_inverse=True)[1]


def _earlier_equals(values: NDArray[np.int64]) -> NDArray[np.int64]:
    order = values.argsort(kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts
