"""Random numbers that depend on the seed, the source tokens, the run and the step alone.

They come from integer hashing, not from a generator's state, so batching, order and device cannot
change them. Stored outputs can be reproduced only while this file computes the same numbers.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .transfer import send

# SplitMix64's constants (Steele et al. 2014), as signed 64-bit integers.
_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
_MIX = ((30, 0xBF58476D1CE4E5B9 - (1 << 64)), (27, 0x94D049BB133111EB - (1 << 64)), (31, 1))


def stable_hash(*parts: object) -> int:
    """A non-negative 63-bit integer, the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little") >> 1


@dataclass(frozen=True)
class Runs:
    """One entry for each (sentence, run), sentence-major."""

    sentence: Tensor  # [G], index into the batch
    run: Tensor  # [G]
    key: Tensor  # [G], hash of the seed and the source tokens

    @classmethod
    def start(cls, sources: Sequence[Sequence[int]], runs: range, seed: int, device: torch.device) -> "Runs":
        keys = torch.tensor([stable_hash(seed, list(source)) for source in sources], device=device)
        sentence = torch.arange(len(sources), device=device).repeat_interleave(len(runs))
        return cls(sentence, torch.arange(runs.start, runs.stop, device=device).repeat(len(sources)), keys[sentence])

    def __len__(self) -> int:
        return len(self.run)

    def __getitem__(self, index: Tensor) -> "Runs":
        return Runs(self.sentence[index], self.run[index], self.key[index])

    def heads(self, step: int | Tensor, count: int) -> Tensor:
        """[G], uniform over `count` heads."""
        return self._bits(2 * step) % count

    def uniform(self, step: int) -> Tensor:
        """[G], uniform in [0, 1) and independent of the heads."""
        return (self._bits(2 * step + 1) % (1 << 24)).float() / (1 << 24)

    def gumbel(self, step: int, items: Tensor) -> Tensor:
        """Gumbel noise for items [G, n]. An item's noise does not depend on which others are there."""
        bits = _mix(send(self._bits(2 * step + 1), items.device)[:, None] + (items + 1) * _GOLDEN)
        return ((bits & ((1 << 23) - 1)) + 0.5).div_(1 << 23).log_().neg_().log_().neg_()

    def choose(self, step: int, scores: Tensor, items: Tensor) -> Tensor:
        """One of each run's items, in proportion to exp(score). scores, items: [G, n]."""
        return items.gather(1, (scores + self.gumbel(step, items)).argmax(1, keepdim=True))[:, 0]

    def _bits(self, counter: int | Tensor) -> Tensor:
        return _mix(self.key + ((self.run << 32) + counter + 1) * _GOLDEN)


def _mix(state: Tensor) -> Tensor:
    for shift, factor in _MIX:
        state = (state ^ ((state >> shift) & ((1 << (64 - shift)) - 1))) * factor
    return state & ((1 << 62) - 1)
