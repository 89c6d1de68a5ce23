"""Beam search: plain, with head sampling, and with the sibling penalty."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..._options.decoding import Decoding
from ..candidates import Choice, TopTokens, choose_by_beam
from ..draws import Runs
from .base import Strategy, Turn

MARGIN = 3.0  # where only a run's best hypothesis is wanted. On validation data it changes 1% to 3% of them.


class Beam(Strategy):
    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        keep = options.pool_size
        return cls(width=max(keep, options.beam), keep=keep, margin=MARGIN if keep == 1 else math.inf)


@dataclass(frozen=True, kw_only=True)
class HeadSampling(Strategy):
    """Sun et al. 2020: several beam searches, each under Algorithm 1 with draws of its own."""

    head: int | None = None  # copied in place of a drawn head
    is_ranked = False

    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        runs, keep = options.m, options.m if options.pick == "nth" else 1
        if options.is_pooled:
            runs, keep = math.ceil(options.pool_size / options.beam), options.beam
        heads = cls(runs=runs, width=options.beam, keep=keep, k=int(value), guard=options.guard, head=options.head)
        return replace(heads, margin=MARGIN) if keep == 1 else heads

    def draw(self, runs: Runs, step: int | Tensor, heads: int) -> Tensor:
        return runs.heads(step, heads) if self.head is None else torch.full_like(runs.run, self.head)


@dataclass(frozen=True, kw_only=True)
class Sibling(Strategy):
    """Li et al. 2016: a hypothesis's n-th best continuation loses n times the rate. As in fairseq, not at first."""

    rate: float
    is_penalised = True

    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        return cls(width=max(options.pool_size, options.beam), keep=options.pool_size, rate=value)

    def choose(self, top_tokens: TopTokens, totals: Tensor, turn: Turn) -> Choice:
        if turn.step:
            before_end = top_tokens.scores > top_tokens.end[:, None]  # [N, C]
            rank = torch.arange(1, before_end.size(1) + 1, device=totals.device) + ~before_end
            end = top_tokens.end - self.rate * (before_end.sum(1) + 1)
            top_tokens = TopTokens(top_tokens.scores - self.rate * rank, top_tokens.tokens, end)
        return choose_by_beam(top_tokens, totals)
