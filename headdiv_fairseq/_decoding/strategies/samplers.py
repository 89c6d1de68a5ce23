"""Each run draws its next token. A draw depends on the seed, the source, the run and the step alone.

Most take the token whose log-probability plus Gumbel noise is largest. That is an exact sample, and rounding
almost never changes it, as it would a place in a running sum over the whole vocabulary.
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from ..._options.decoding import Decoding
from ..candidates import TopTokens, top_k
from ..draws import Runs
from ..transfer import send
from .base import Strategy, Turn

_BLOCK = 128
_NUCLEUS_GUESS = 16


class Sampling(Strategy):
    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        return cls(runs=options.pool_size)

    @property
    def wanted(self) -> float:
        return math.inf

    def narrow(self, log_probs: Tensor, row: Tensor, turn: Turn) -> TopTokens:
        shares = log_probs if turn.is_normalised else log_probs - log_probs.logsumexp(1, keepdim=True).clamp_min(-1e30)
        token = self.sample(shares, row, turn)
        return TopTokens.only(token, log_probs[row, token], turn.eos)

    def sample(self, log_probs: Tensor, row: Tensor, turn: Turn) -> Tensor:
        """[n]. First a block of the vocabulary and then a token in it, which needs far less noise."""
        blocks = F.pad(log_probs, (0, -log_probs.size(1) % _BLOCK), value=-math.inf).unflatten(1, (-1, _BLOCK))
        names = -2 - torch.arange(blocks.size(1), device=row.device).expand(len(row), -1)  # unlike any token's
        block = -2 - turn.runs.choose(turn.step, blocks.logsumexp(-1)[row], names)
        tokens = block[:, None] * _BLOCK + torch.arange(_BLOCK, device=row.device)
        return turn.runs.choose(turn.step, blocks[row, block], tokens)


class Temperature(Sampling):
    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        return cls(runs=options.pool_size, temperature=value)


@dataclass(frozen=True, kw_only=True)
class _Truncated(Sampling):
    value: float

    @classmethod
    def of(cls, value: float, options: Decoding) -> Strategy:
        return cls(runs=options.pool_size, value=value)


class TopK(_Truncated):
    def sample(self, log_probs: Tensor, row: Tensor, turn: Turn) -> Tensor:
        return turn.runs.choose(turn.step, *top_k(log_probs, int(self.value), row))


class TopP(_Truncated):
    """Holtzman et al. 2020: among the fewest best tokens that hold this much probability."""

    def sample(self, log_probs: Tensor, row: Tensor, turn: Turn) -> Tensor:
        return self._among(_NUCLEUS_GUESS, log_probs, row, turn.runs, turn.step)

    def _among(self, count: int, log_probs: Tensor, row: Tensor, runs: Runs, step: int) -> Tensor:
        scores, tokens = top_k(log_probs, count)
        shares = scores.exp()
        mass = shares.cumsum(1)
        token = runs.choose(step, scores.masked_fill(mass - shares >= self.value, -math.inf)[row], tokens[row])
        if count >= log_probs.size(1):
            return token
        (short,) = ((mass[:, -1] < self.value) & (scores[:, -1] > -math.inf))[row].cpu().nonzero(as_tuple=True)
        if len(short) and row.is_cpu:
            rows, index = row[short].unique(return_inverse=True)
            token[short] = self._among(8 * count, log_probs[rows], index, runs[short], step)
        elif len(short):  # a GPU sorts the whole vocabulary sooner than it waits again
            sent, index = send(short, row.device), torch.arange(len(short), device=row.device)
            token[sent] = self._among(log_probs.size(1), log_probs[row[sent]], index, runs[short], step)
        return token


class Epsilon(_Truncated):
    """Hewitt et al. 2022: among the tokens that have at least this probability."""

    is_ranked = False

    @property
    def wanted(self) -> float:
        return math.ceil(1 / self.value)

    def sample(self, log_probs: Tensor, row: Tensor, turn: Turn) -> Tensor:
        return self._drawn(TopTokens.of(log_probs, row, int(self.wanted), turn.eos, math.log(self.value)), turn)[0]

    def among(self, best: TopTokens, turn: Turn) -> TopTokens:
        return TopTokens.only(*self._drawn(best.first(int(self.wanted)), turn), turn.eos)

    def _drawn(self, top_tokens: TopTokens, turn: Turn) -> tuple[Tensor, Tensor]:
        """Each row's token and its score."""
        if top_tokens.scores.is_cpu:  # few reach the bar, and a GPU would wait to count them
            top_tokens = top_tokens.first(int((top_tokens.scores.amax(0) >= math.log(self.value)).sum()) + 1)
        tokens, order = top_tokens.tokens.sort(1)  # an order that rounding cannot change
        tokens = torch.cat([tokens, torch.full_like(tokens[:, :1], turn.eos)], 1)
        scores = torch.cat([top_tokens.scores.gather(1, order), top_tokens.end[:, None]], 1)
        best = scores.amax(1, keepdim=True)
        mass = ((scores - best).exp() * (scores >= best.clamp_max(math.log(self.value)))).cumsum(1)
        drawn = send(turn.runs.uniform(turn.step), mass.device)[:, None] * mass[:, -1:]
        place = (mass <= drawn).sum(1, keepdim=True).clamp_max_(scores.size(1) - 1)
        return tokens.gather(1, place)[:, 0], scores.gather(1, place)[:, 0]
