"""Diverse beam search (Vijayakumar et al. 2018). Each group is a run, and gives one output."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..._options.decoding import Decoding
from ..candidates import Choice, TopTokens, choose_by_beam
from .base import Strategy, Turn


@dataclass(frozen=True, kw_only=True)
class Narrow(Strategy):
    """fairseq's cumulative penalty, as mended in 2023. A token that an earlier group took at this step costs
    the strength, times one more than the number of tokens that the two groups have shared so far.
    """

    strength: float
    is_penalised = True

    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        return cls(runs=options.pool_size, group=options.pool_size, strength=value)

    @property
    def wanted(self) -> float:
        """The earlier groups cannot penalise so many tokens that one outside these would be chosen."""
        return self.runs * self.width

    def choose(self, top_tokens: TopTokens, totals: Tensor, turn: Turn) -> Choice:
        sentence, (count, width) = turn.runs.sentence, totals.shape
        # As in fairseq, a group is known by its place among its sentence's live ones.
        place = torch.arange(count, device=totals.device) - torch.searchsorted(sentence, sentence)  # [G]
        if not turn.step:
            turn.notes["shared"] = totals.new_zeros(int(sentence[-1]) + 1, self.runs, self.runs)
        shared = turn.notes["shared"]  # [B, groups, groups]
        taken = sentence.new_full((len(shared), self.runs, width), -1)  # [B, groups, W]
        end_mark = torch.full_like(top_tokens.tokens[:, :1], turn.eos)
        tokens = torch.cat([top_tokens.tokens, end_mark], 1).view(count, width, -1)  # [G, W, C + 1]
        scores = torch.cat([top_tokens.scores, top_tokens.end[:, None]], 1).view(count, width, -1)
        for group in range(int(place.max()) + 1):
            runs = (place == group).nonzero()[:, 0]
            own, candidates = sentence[runs], tokens[runs].flatten(1)  # [n, W * (C + 1)]
            is_taken = candidates[:, :, None, None] == taken[own, None, :group]
            penalty = (is_taken.sum(-1) * (1 + shared[own, group, None, :group])).sum(-1)
            scores[runs] -= self.strength * penalty.view(len(runs), width, -1)
            best, at = (scores[runs] + totals[runs, :, None]).flatten(1).topk(width)
            taken[own, group] = candidates.gather(1, at).masked_fill_(best == -math.inf, -1)
        shared += ((taken[:, :, None] == taken[:, None]) & (taken[:, None] >= 0)).sum(-1)
        scores = scores.flatten(0, 1)
        return choose_by_beam(TopTokens(scores[:, :-1], top_tokens.tokens, scores[:, -1].contiguous()), totals)


class Wide(Narrow):
    """Each group is a whole beam."""

    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        return cls(runs=options.pool_size, group=options.pool_size, width=options.beam, strength=value)
