"""What no hypothesis may do, whatever the strategy."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .._errors import require
from .._options.decoding import SearchOptions


@dataclass(frozen=True)
class Conventions:
    """A model's special tokens, and its room for a translation."""

    start: tuple[int, ...]  # fed first, and neither manipulated nor scored: the begin mark and any language tag
    eos: int
    unk: int
    banned: tuple[int, ...]  # padding, and rows of the output layer that are no token
    max_len: int  # output tokens, with the end mark


@dataclass(frozen=True)
class Rules:
    marks: Conventions
    options: SearchOptions

    def length_limit(self, source_length: int) -> int:
        """Output tokens allowed before the end mark."""
        return min(int(self.options.max_len_a * source_length + self.options.max_len_b), self.marks.max_len - 1)

    def check_room(self, shortest_source: int) -> None:
        least, most = self.options.min_len, self.length_limit(shortest_source)
        require(least <= most, f"--min-len {least} is above the length limit, {most}")

    def restrict_(self, log_probs: Tensor, step: int, at_limit: Tensor | None, forced: Tensor | None = None) -> None:
        """log_probs: [U, V]; at_limit: [U], rows that must end; forced: [U], each row's only token, or -1."""
        marks, options = self.marks, self.options
        log_probs[:, list(marks.banned)] = -math.inf
        if options.unkpen:
            log_probs[:, marks.unk] -= options.unkpen
        if at_limit is not None:
            log_probs[:, : marks.eos].masked_fill_(at_limit[:, None], -math.inf)
            log_probs[:, marks.eos + 1 :].masked_fill_(at_limit[:, None], -math.inf)
        if step < options.min_len:
            log_probs[slice(None) if forced is None else forced < 0, marks.eos] = -math.inf
        if forced is not None:
            others = torch.arange(log_probs.size(1), device=forced.device) != forced[:, None]
            log_probs.masked_fill_(others & (forced >= 0)[:, None], -math.inf)


def block_repeats_(log_probs: Tensor, tokens: Tensor, size: int) -> None:
    """Forbid each token that would repeat an n-gram of its row. log_probs: [U, V]; tokens: [U, T], so far."""
    if 0 < size <= tokens.size(1):
        grams = tokens.unfold(1, size, 1)  # [U, T - size + 1, size]
        repeats = (grams[:, :, :-1] == tokens[:, None, tokens.size(1) - size + 1 :]).all(-1)
        log_probs.scatter_add_(1, grams[:, :, -1], torch.where(repeats, -math.inf, 0.0).to(log_probs.dtype))
