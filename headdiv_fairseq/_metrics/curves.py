"""How sure a comparison of curves is: intervals and paired tests for rfb at equal pwb.

Every setting is measured on the same resamples of the sentences, and each resample gives a whole curve,
so that the noise in pwb counts as well as that in rfb.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .bleu import Scores, Statistics, interval, paired_p_value

Quality = Literal["rfb", "rfb_per_reference"]


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: Scores  # [RESAMPLES]

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.resampled)


@dataclass(frozen=True)
class Difference:
    value: float
    interval: tuple[float, float]
    p_value: float

    @property
    def is_tie(self) -> bool:
        return self.p_value >= 0.05


Estimates = dict[str, Estimate]  # one setting's rfb, rfb_per_reference and pwb


def estimate(seeds: Sequence[Statistics]) -> Estimates:
    """One setting's figures, averaged over its runs. Far smaller than the statistics, which can then be let go."""
    return averaged(
        [{name: Estimate(getattr(run, name), each) for name, each in run.resampled().items()} for run in seeds]
    )


def averaged(seeds: Sequence[Estimates]) -> Estimates:
    return {
        name: Estimate(
            float(np.mean([each[name].value for each in seeds])),
            np.mean([each[name].resampled for each in seeds], axis=0),
        )
        for name in seeds[0]
    }


def quality_at(curve: Sequence[Estimates], pwb: float, quality: Quality = "rfb") -> Estimate | None:
    """Linear between the two nearest settings; None beyond the curve. A resample that falls short takes its end."""
    pwbs, rfbs = (
        np.array([np.append(each[name].value, each[name].resampled) for each in curve]).T for name in ("pwb", quality)
    )  # [1 + RESAMPLES, settings], with the real sentences first
    if not pwbs[0].min() <= pwb <= pwbs[0].max():
        return None
    order = np.lexsort((rfbs, pwbs))
    values = np.array([np.interp(pwb, x[each], y[each]) for x, y, each in zip(pwbs, rfbs, order, strict=True)])
    return Estimate(float(values[0]), values[1:])


def difference(first: Estimate, second: Estimate) -> Difference:
    """First minus second, with a two-sided paired test."""
    gap = first.value - second.value
    p_value = paired_p_value(gap, first.resampled, second.resampled)
    return Difference(gap, interval(first.resampled - second.resampled), p_value)


def difference_at(
    first: Sequence[Estimates], second: Sequence[Estimates], pwb: float, quality: Quality = "rfb"
) -> Difference | None:
    """None unless both curves reach this pwb."""
    one, other = quality_at(first, pwb, quality), quality_at(second, pwb, quality)
    return None if one is None or other is None else difference(one, other)
