"""What runs behind `--variety`. The pool is the same at every value, which only sets the weight of diversity."""

from dataclasses import dataclass, replace

import numpy as np

from ..._options.decoding import Decoding
from ..requests import ANY_LENGTH, Hypothesis, Pool
from ..strategies.base import Strategy
from ..strategies.beams import Beam, HeadSampling
from ..strategies.samplers import Epsilon
from .choice import Chooser
from .drafts import Draft, Drafter

_WEIGHTS = {0.0: 0.0, 0.3: 0.125, 0.6: 0.265, 1.0: 0.55}  # by variety
_HEAD_RUNS = 0.6  # for each output
# Samples show what the model believes. A beam's hypotheses are all near one point, so they share their votes.
_VOTES: dict[type[Strategy], float] = {Beam: 2.0, HeadSampling: 1.0, Epsilon: 1.0}  # for each run


@dataclass(frozen=True)
class _Effort:
    beam: float  # places, for each output
    samples: float  # for each output
    epsilon: float


# By the source's tokens. A short sentence's samples mostly repeat each other, and searching it further costs little.
_EFFORTS = {ANY_LENGTH[:17]: _Effort(3.2, 6.4, 0.02), ANY_LENGTH[17:]: _Effort(1.4, 4.8, 0.07)}


def searches(options: Decoding, heads: int | None) -> dict[range, list[Strategy]]:
    m, found = max(options.m, 3), {}
    for lengths, effort in _EFFORTS.items():
        width = round(effort.beam * max(m, options.beam))
        found[lengths] = [Beam(width=width, keep=width), Epsilon(runs=round(effort.samples * m), value=effort.epsilon)]
        if heads:
            found[lengths].append(HeadSampling(runs=round(_HEAD_RUNS * m), width=2, keep=2, k=heads))
    return found


def pick(pool: Pool, options: Decoding, drafter: Drafter) -> list[Hypothesis]:
    """Best first, and fewer than M where the candidates run out."""
    weight = float(np.interp(options.variety or 0, list(_WEIGHTS), list(_WEIGHTS.values())))
    picks = _chooser(pool, drafter).choose(options.m, weight, options.at_most)
    return sorted((_scored(each, options.lenpen) for each in picks), key=lambda each: -each.score)


def _chooser(pool: Pool, drafter: Drafter) -> Chooser:
    drafts: dict[tuple[int, ...], Draft] = {}
    for hypothesis in (each for run in pool.runs for each in run):
        key = tuple(hypothesis.tokens)
        drafts[key] = drafts.get(key) or drafter(hypothesis)
        assert hypothesis.origin
        strategy, _ = hypothesis.origin
        drafts[key].votes += _VOTES[type(strategy)] / strategy.keep
    return Chooser(drafter.spelling.source_text_of(pool.source), list(drafts.values()))


def _scored(draft: Draft, lenpen: float) -> Hypothesis:
    """Under the unmanipulated model, so that outputs of different searches can be compared."""
    scores = draft.token_scores
    return replace(draft.hypothesis, score=sum(scores) / len(scores) ** lenpen, token_scores=scores)
