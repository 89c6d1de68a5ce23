"""What runs behind `--variety`. The pool is the same at every value, which only sets the weight of diversity."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._options.decoding import Decoding
from ..requests import Hypothesis, Path, Pool
from ..rules import Rules
from ..strategies.base import Strategy
from ..strategies.beams import Beam, HeadSampling
from ..strategies.samplers import Epsilon
from .choice import Chooser
from .drafts import Draft, Drafter

_WEIGHTS = {0.0: 0.0, 0.3: 0.29, 0.6: 0.51, 1.0: 0.9}  # by variety
_EPSILON = 0.07
_SAMPLES, _HEAD_RUNS = 3.2, 0.6  # for each output
_SPLICINGS = 2
# Samples show what the model believes; a beam's hypotheses are all near one point.
_VOTES: dict[type[Strategy], float] = {Beam: 0.3, HeadSampling: 0.5, Epsilon: 1.0}


def strategies(options: Decoding, heads: int | None) -> list[Strategy]:
    m, width = max(options.m, 3), max(options.m, options.beam) + 2
    found: list[Strategy] = [Beam(width=width, keep=width), Epsilon(runs=math.ceil(_SAMPLES * m), value=_EPSILON)]
    return found + [HeadSampling(runs=math.ceil(_HEAD_RUNS * m), width=2, keep=2, k=heads)] if heads else found


def pick(
    pools: Sequence[Pool], options: Decoding, path: Path, rules: Rules, drafter: Drafter
) -> list[list[Hypothesis]]:
    """Best first, and fewer than M where the candidates run out."""
    weight = float(np.interp(options.variety or 0, list(_WEIGHTS), list(_WEIGHTS.values())))
    choosers = [_chooser(pool, drafter) for pool in pools]
    spliced: list[list[Draft]] = [[] for _ in pools]
    picks = [chooser.choose(options.m, weight, (), options.at_most) for chooser in choosers]
    for _ in range(_SPLICINGS):
        proposed = []
        for pool, chooser, own, earlier in zip(pools, choosers, picks, spliced, strict=True):
            known = {tuple(each.hypothesis.tokens) for each in (*chooser.pool, *earlier)}
            new = (
                list(each)
                for each in dict.fromkeys(map(tuple, chooser.splices(own, weight)))
                if each and each not in known
            )
            proposed.append(
                [
                    each
                    for each in new
                    if rules.allows(each, len(pool.source)) and each[: len(pool.prefix)] == pool.prefix
                ]
            )
        scores = path.score([pool.source for pool in pools], proposed, rules)
        for index in (index for index, new in enumerate(proposed) if new):
            spliced[index] += [
                drafter(Hypothesis(tokens, 0.0, each, each))
                for tokens, each in zip(proposed[index], scores[index], strict=True)
            ]
            picks[index] = choosers[index].choose(options.m, weight, spliced[index], options.at_most)
    return [sorted((_scored(each, rules) for each in own), key=lambda each: -each.score) for own in picks]


def _chooser(pool: Pool, drafter: Drafter) -> Chooser:
    drafts: dict[tuple[int, ...], Draft] = {}
    for hypothesis in (each for run in pool.runs for each in run):
        key = tuple(hypothesis.tokens)
        drafts[key] = drafts.get(key) or drafter(hypothesis)
        assert hypothesis.origin
        drafts[key].votes += _VOTES[type(hypothesis.origin[0])]
    return Chooser(drafter.spelling.source_text_of(pool.source), list(drafts.values()))


def _scored(draft: Draft, rules: Rules) -> Hypothesis:
    """Under the unmanipulated model, so that outputs of different searches can be compared."""
    scores = draft.token_scores
    return replace(draft.hypothesis, score=sum(scores) / len(scores) ** rules.options.lenpen, token_scores=scores)
