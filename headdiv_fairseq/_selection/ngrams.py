"""The n-grams of one sentence's candidates, and how far the candidates share them."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count, pairwise

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Indices = NDArray[np.int64]

_NAMES = 1 << 59  # for the n-grams of one length, so that those of all lengths fit 64 bits


class NGrams:
    """Of lengths 1 to `orders`, which count equally. All G of them stand in flat arrays, the shorter ones first."""

    def __init__(self, sequences: Sequence[Sequence[Hashable]], orders: int = 4) -> None:
        flat = list(chain.from_iterable(sequences))
        symbols = dict(zip(dict.fromkeys(flat), count()))
        items = np.fromiter(map(symbols.__getitem__, flat), np.int64, len(flat))
        lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        room = lengths.cumsum().repeat(lengths) - np.arange(len(items))  # from each item to its sequence's end
        self._order, self._start = np.nonzero(room > np.arange(orders)[:, None])  # [G], among the items, end to end
        self._owner = np.arange(len(sequences)).repeat(lengths)[self._start]  # [G]
        self._sizes = (lengths - np.arange(orders)[:, None]).clip(min=0).astype(float)  # [orders, n]
        names = np.stack(list(_names(items, len(symbols), orders)))[self._order, self._start]
        self._kind = _kinds(self._order * _NAMES + names, self._owner)  # [G]

    @cached_property
    def matches(self) -> tuple[Matrix, Matrix]:
        """The clipped matches of each pair, [orders, n, n], and each sequence's n-grams, [orders, n]."""
        orders, sequences = self._sizes.shape
        is_shared = np.bincount(self._kind) > 1  # the rest add to the diagonal alone
        (shared,) = np.nonzero(is_shared[self._kind])
        owner, column = self._owner[shared], is_shared.cumsum()[self._kind[shared]]
        matches = np.zeros((orders, sequences, sequences))
        for order, (first, end) in enumerate(pairwise(self._order[shared].searchsorted(np.arange(orders + 1)))):
            if first < end:
                own = column[first:end] - column[first:end].min()
                present = np.zeros((sequences, own.max() + 1), np.float32)
                present[owner[first:end], own] = 1
                matches[order] = np.einsum("ik,jk->ij", present, present)  # not `@`: BLAS would start threads
        matches.reshape(orders, -1)[:, :: sequences + 1] = self._sizes
        return matches, self._sizes

    def expected_overlap(self, votes: Matrix, log_probs: Matrix) -> Matrix:
        """[n], the F1 with an unseen reference. votes: [n], summing to 1; log_probs: of each item, end to end.

        An n-gram counts by the share of the votes that have it, times its probability where it stands. The share
        alone overrates a guess: a search that cuts off unlikely tokens makes every candidate agree on it.
        """
        sizes, running = self._sizes, np.concatenate([[0], log_probs.cumsum()])
        share = np.bincount(self._kind, votes[self._owner])[self._kind]
        probability = np.exp(running[self._start + self._order + 1] - running[self._start])
        overlap = np.bincount(self._order * len(votes) + self._owner, share * probability, sizes.size)
        both = sizes + (sizes * votes).sum(1, keepdims=True)
        return np.asarray((2 * overlap.reshape(sizes.shape) / np.maximum(both, 1)).mean(0))


def _names(items: Indices, symbols: int, orders: int) -> Iterator[Indices]:
    """For each length, a number for the n-gram that starts at each item. Equal n-grams have equal ones."""
    padded, names, bound = np.concatenate([items, np.zeros(orders, np.int64)]), np.zeros_like(items), 1
    for last in range(orders):
        if bound * symbols > _NAMES:
            names, bound = np.unique(names, return_inverse=True)[1], len(items)
        names, bound = names * symbols + padded[last : last + len(items)], bound * symbols
        yield names


def _kinds(names: Indices, owner: Indices) -> Indices:
    """The k-th time that a sequence has an n-gram is a kind of its own, which clips matches. Kinds rise with names."""
    order = names.argsort(kind="stable")
    names, owner, place = names[order], owner[order], np.arange(len(order))
    is_new_name = names != np.concatenate([[-1], names[:-1]])
    is_new_owner = is_new_name | (owner != np.concatenate([[-1], owner[:-1]]))
    kinds = np.empty_like(order)
    kinds[order] = np.maximum.accumulate(place * is_new_name) + place - np.maximum.accumulate(place * is_new_owner)
    return kinds
