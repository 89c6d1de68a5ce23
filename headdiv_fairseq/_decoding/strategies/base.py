"""What the search asks of a strategy. The defaults are one plain beam search."""

import math
import sys
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor

from ..._options.decoding import Decoding
from ..candidates import Choice, TopTokens, choose_by_beam
from ..draws import Runs

ANY_LENGTH = range(sys.maxsize)


@dataclass(frozen=True)
class Turn:
    """Where a strategy's hypotheses stand."""

    runs: Runs  # one entry for each row that the call is given
    step: int  # counted from the first token after the start tokens
    eos: int
    notes: dict[str, Any]  # the strategy's own, for this batch
    is_normalised: bool = True  # an added rule may have taken probability away


@dataclass(frozen=True, kw_only=True)
class Strategy:
    runs: int = 1
    width: int = 1
    keep: int = 1  # best hypotheses wanted from each run
    k: int = 0  # Algorithm 1's K; at 0 no head is ever copied
    guard: float = 0.0
    temperature: float = 1.0
    margin: float = math.inf  # in int8, a hypothesis is dropped this far below the best log-probability of its run
    group: int = 1  # consecutive runs that affect each other, and so must share a batch
    most_different: int | None = None  # in int8, only a group's runs on so many of its likeliest prefixes go on
    source_lengths: range = ANY_LENGTH  # other sentences get no runs

    is_penalised: ClassVar[bool] = False  # its scores are not the model's
    is_ranked: ClassVar[bool] = True  # its outputs come best first, and not in run order

    @classmethod
    def of(cls, value: float, options: Decoding) -> "Strategy":
        """For `--method NAME=VALUE`. It must give `options.pool_size` hypotheses in all."""
        raise NotImplementedError

    @property
    def alters_scores(self) -> bool:
        """At every step, and not only where it copies a head."""
        return self.is_penalised or self.temperature != 1

    @property
    def wanted(self) -> float:
        """How many of a row's best tokens can matter. Unless that is any number, `among` does what `narrow` does."""
        return self.width

    def draw(self, runs: Runs, step: int | Tensor, heads: int) -> Tensor:
        """[G], the head that each run copies wherever this step is confusing."""
        return runs.heads(step, heads)

    def focus(self, step: int) -> range | None:
        """The only source positions that a copied head may attend to at this step."""
        return None

    def narrow(self, log_probs: Tensor, row: Tensor, turn: Turn) -> TopTokens:
        """The tokens that n hypotheses may go on with. log_probs: [U, V], left as they are; row: [n]."""
        return TopTokens.of(log_probs, row, int(self.wanted), turn.eos)

    def among(self, best: TopTokens, turn: Turn) -> TopTokens:
        """As `narrow`, from each hypothesis's best tokens, `wanted` or more. The turn has one entry for each run."""
        return best.first(int(self.wanted))

    def choose(self, top_tokens: TopTokens, totals: Tensor, turn: Turn) -> Choice:
        """Each run's next hypotheses. top_tokens: [N] rows; totals: [G, W], the scores so far."""
        return choose_by_beam(top_tokens, totals)
