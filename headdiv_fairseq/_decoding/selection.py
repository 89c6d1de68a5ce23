"""Choose good and different outputs from a pool of candidates. No reference is ever seen."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from .ngrams import Matrix, NGrams

_LIKELIHOOD_WEIGHT = 0.5  # against agreement; on validation data, 0.25 to 2 all gave rfb within 0.3


@dataclass(frozen=True)
class Candidate:
    text: str  # candidates with equal text are one output, however they were split into subwords
    tokens: Sequence[Hashable]
    log_probability: float  # per token, under the unmanipulated model


def select_diverse(pool: Sequence[Candidate], count: int, diversity: float) -> list[int]:
    """Indices of `count` candidates, best first, distinct wherever the pool allows."""
    distinct, agreement, overlap = _measure(pool)
    quality = agreement + _LIKELIHOOD_WEIGHT * np.array([pool[index].log_probability for index in distinct])
    picks = spread_out(quality, overlap, count, diversity)
    return [distinct[picks[place % len(picks)]] for place in range(count)]


def spread_out(quality: Matrix, overlap: Matrix, count: int, diversity: float) -> list[int]:
    """Up to `count` indices, best first. quality: [n]; overlap: [n, n].

    Maximises mean quality less `diversity` times the mean overlap between the picks: greedily, and
    then by single swaps until none helps. Costs O(n^2).
    """
    picks = [int(quality.argmax())]
    # Each pair enters the mean overlap twice.
    penalty = 2 * diversity / max(count - 1, 1) * overlap

    def gains(others: list[int]) -> Matrix:
        gain = quality - penalty[others].sum(0)
        gain[others] = -np.inf
        return gain

    while len(picks) < min(count, len(quality)):
        picks.append(int(gains(picks).argmax()))
    improved = True
    while improved:
        improved = False
        for place in range(len(picks)):
            gain = gains(picks[:place] + picks[place + 1 :])
            if gain.max() > gain[picks[place]] + 1e-9:
                picks[place], improved = int(gain.argmax()), True
    return sorted(picks, key=lambda pick: -quality[pick])


def select_mbr(pool: Sequence[Candidate]) -> int:
    """Minimum Bayes risk: the candidate with the highest expected n-gram overlap with the pool."""
    distinct, agreement, _ = _measure(pool)
    return distinct[int(agreement.argmax())]


def _measure(pool: Sequence[Candidate]) -> tuple[list[int], Matrix, Matrix]:
    """The likeliest candidate for each text, its mean overlap with the whole pool, and the overlaps between them."""
    groups: dict[str, list[int]] = {}
    for index, candidate in enumerate(pool):
        groups.setdefault(candidate.text, []).append(index)
    distinct = [max(group, key=lambda index: pool[index].log_probability) for group in groups.values()]
    overlap = NGrams([pool[index].tokens for index in distinct]).overlap()
    return distinct, (overlap * [len(group) for group in groups.values()]).sum(1) / len(pool), overlap
