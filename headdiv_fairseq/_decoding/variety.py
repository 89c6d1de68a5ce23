"""The searches that fill the pool of `--variety`. It is the same at every value, which only weighs diversity."""

import math
from dataclasses import dataclass

from .._options.decoding import Decoding
from .requests import ANY_LENGTH
from .strategies.base import Strategy
from .strategies.beams import MARGIN, Beam, HeadSampling
from .strategies.samplers import Epsilon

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
        found[lengths] = [
            Beam(width=width, keep=width, margin=MARGIN + math.log(1.5 * m)),  # the m-th best trails by about log m
            Epsilon(runs=round(effort.samples * m), value=effort.epsilon),
        ]
        if heads:
            found[lengths].append(HeadSampling(runs=round(_HEAD_RUNS * m), width=2, keep=2, k=heads, margin=MARGIN))
    return found


def votes(strategy: Strategy) -> float:
    """Of one hypothesis."""
    return _VOTES[type(strategy)] / strategy.keep
