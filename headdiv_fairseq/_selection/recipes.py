"""`--pick diverse`, `--pick mbr` and `--variety`, as settings of one choice. benchmarks/ablate.py weighs them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from .._options.decoding import Choosing
from . import checks, merit
from .checks import Check
from .merit import Term
from .pool import LIKELIHOOD, REPETITION

_SPREADS = {0.0: 0.0, 0.3: 0.125, 0.6: 0.265, 1.0: 0.55}  # by variety
_VARIETY_TERMS: dict[Term, float] = {
    merit.consensus: 1.0,
    merit.likelihood: LIKELIHOOD,
    merit.length: 0.2,
    merit.repetition: REPETITION,
}
# Losing something of the source counts for more than being unlikely.
_VARIETY_CHECKS: dict[Check, int] = {
    checks.strays: 4,
    **dict.fromkeys((checks.too_short, checks.loses_a_number, checks.loses_a_name, checks.loses_a_phrase), 2),
    **dict.fromkeys((checks.unlikely, checks.unlikely_token, checks.stutters, checks.too_long), 1),
}
# On validation data, likelihood weights from 0.25 to 2 gave rfb within 0.3.
_DIVERSE_TERMS: dict[Term, float] = {merit.agreement: 1.0, merit.likelihood: 0.5}


@dataclass(frozen=True)
class Recipe:
    count: int
    terms: Mapping[Term, float]  # with their weights
    spread: float = 0.0  # the weight of the picks' likeness to each other, against their merit
    checks: Mapping[Check, int] = field(default_factory=dict)  # with how bad it is to fail each
    by_gist: bool = False  # picks must differ in more than case, spacing and punctuation
    fills_places: bool = True  # with those that fail a check, once the others have run out


def recipe_for(options: Choosing) -> Recipe:
    if options.variety is not None:
        spread = float(np.interp(options.variety, list(_SPREADS), list(_SPREADS.values())))
        stricter: dict[Check, int] = {checks.somewhat_unlikely: 1} if options.at_most else {}
        return Recipe(options.m, _VARIETY_TERMS, spread, _VARIETY_CHECKS | stricter, True, not options.at_most)
    if options.pick == "mbr":  # minimum Bayes risk
        return Recipe(1, {merit.agreement: 1.0})
    return Recipe(options.m, _DIVERSE_TERMS, options.diversity)
