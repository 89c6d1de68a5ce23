"""What a search is asked to do, and what it gives back."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from .draws import Runs


@dataclass(frozen=True)
class Policy:
    """How the runs of a sentence come to differ."""

    k: int = 0
    runs: int = 1
    seed: int = 1
    head: int | None = None  # copied in place of a drawn head
    guard: float = 0.0
    epsilon: float = 0.0  # above 0, each run samples its tokens and the beam is 1

    def draw(self, runs: Runs, step: int | Tensor, heads: int) -> Tensor:
        """[G], the head that each run copies wherever this step is confusing."""
        return runs.heads(step, heads) if self.head is None else torch.full_like(runs.run, self.head)

    def focus(self, step: int) -> range | None:
        """The only source positions that the heads may attend to at this step. On the general path only."""
        return None


@dataclass(frozen=True)
class BeamRules:
    """fairseq's search settings, with fairseq's meanings."""

    width: int
    pad: int
    unk: int
    eos: int
    max_len_a: float
    max_len_b: int
    max_len: int
    min_len: int
    len_penalty: float
    unk_penalty: float
    temperature: float

    def length_limit(self, source_length: int) -> int:
        """Output tokens allowed before the end mark."""
        return min(int(self.max_len_a * source_length + self.max_len_b), self.max_len - 1)

    def restrict_(self, log_probs: Tensor, step: int, at_limit: Tensor | None) -> None:
        """Rule out what no hypothesis may emit. log_probs: [U, V]; at_limit: [U], rows that must end."""
        log_probs[:, self.pad] = -math.inf
        if self.unk_penalty:
            log_probs[:, self.unk] -= self.unk_penalty
        if step < self.min_len:
            log_probs[:, self.eos] = -math.inf
        if at_limit is not None:
            log_probs[:, : self.eos].masked_fill_(at_limit[:, None], -math.inf)
            log_probs[:, self.eos + 1 :].masked_fill_(at_limit[:, None], -math.inf)


@dataclass(slots=True)
class Hypothesis:
    tokens: list[int]  # with the end mark
    score: float  # the search's own, length-normalised
    token_scores: list[float]
    plain_score: float | None = None  # log-probability a token under the unmanipulated model
    attention: Tensor | None = None  # [S, T] without padding; from the general path only


@dataclass
class Found:
    """The finished hypotheses of a batch: for each (sentence, run), best first."""

    runs: list[list[Hypothesis]] = field(default_factory=list)
    steps: int = 0  # counted for each hypothesis
    confusing_steps: int = 0
