"""From each row's log-probabilities to each run's next hypotheses."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .kernels import kernels_for
from .transfer import fetch


@dataclass(frozen=True)
class TopTokens:
    """All that a step needs of a row: its C best tokens other than the end mark, and the end mark."""

    scores: Tensor  # [U, C], best first
    tokens: Tensor  # [U, C]
    end: Tensor  # [U]

    @classmethod
    def of(cls, log_probs: Tensor, row: Tensor, count: int, eos: int, least: float = -math.inf) -> "TopTokens":
        """For these [n] rows of [U, V]."""
        end = log_probs[:, eos].clone()
        log_probs[:, eos] = -math.inf
        scores, tokens = top_k(log_probs, count, row, least)
        log_probs[:, eos] = end
        return cls(scores, tokens, end[row])

    @classmethod
    def only(cls, token: Tensor, score: Tensor, eos: int) -> "TopTokens":
        """One token for each row, which may be the end mark. token, score: [U]."""
        ends = token == eos
        return cls(score.masked_fill(ends, -math.inf)[:, None], token[:, None], score.masked_fill(~ends, -math.inf))

    @classmethod
    def join(cls, parts: list["TopTokens"]) -> "TopTokens":
        return (
            parts[0]
            if len(parts) == 1
            else cls(*(torch.cat([getattr(part, name) for part in parts]) for name in ("scores", "tokens", "end")))
        )

    @classmethod
    def on_host(cls, lists: list["TopTokens"]) -> list["TopTokens"]:
        parts = fetch([part for each in lists for part in (each.scores, each.tokens, each.end)])
        return [cls(*parts[first : first + 3]) for first in range(0, len(parts), 3)]

    def first(self, count: int) -> "TopTokens":
        return TopTokens(self.scores[:, :count], self.tokens[:, :count], self.end)

    def __getitem__(self, rows: Tensor) -> "TopTokens":
        return TopTokens(self.scores[rows], self.tokens[rows], self.end[rows])


@dataclass(frozen=True)
class Choice:
    """A step's outcome, all [G, W], best first. A score of -inf marks an unused place."""

    parent: Tensor  # place in the run's beam
    token: Tensor
    score: Tensor
    ended_parent: Tensor
    ended_score: Tensor


def top_k(values: Tensor, k: int, row: Tensor | None = None, least: float = -math.inf) -> tuple[Tensor, Tensor]:
    """The k best of each row of [U, V], or of these [n] rows, best first, with their columns.

    After a row's first, a value below `least` may come back as -inf, which is faster.
    """
    row = torch.arange(len(values), device=values.device) if row is None else row
    best: tuple[Tensor, Tensor] = kernels_for(values.device).top_k(values, min(k, values.size(1)), row, least)
    return best


def choose_by_beam(top_tokens: TopTokens, totals: Tensor) -> Choice:
    """fairseq's rule: the W best continuations go on, and an ending counts if it is in the top W.

    top_tokens: one row for each hypothesis; totals: [G, W], the scores so far.
    """
    runs, width = totals.shape
    score, place = (top_tokens.scores + totals.view(-1, 1)).view(runs, -1).topk(width)
    overall, origin = torch.cat([top_tokens.end.view(runs, width) + totals, score], 1).topk(width)
    return Choice(
        parent=place // top_tokens.scores.size(1),
        token=top_tokens.tokens.reshape(runs, -1).gather(1, place),
        score=score,
        ended_parent=origin % width,
        ended_score=overall.masked_fill_(origin >= width, -math.inf),
    )
