"""One sentence's choice of M outputs: good by consensus and likelihood, and unlike each other."""

import numpy as np

from ..ngrams import NGrams
from ..selection import spread_out
from .drafts import Draft, source_repeats
from .soundness import Standard, typical_of

# A draft's merit is its expected overlap with a reference, from 0 to 1, and these three terms.
_LIKELIHOOD = 0.2  # times its log-probability a token
_LENGTH = (-0.1, 0.2)  # times its length over the typical draft's, from a very short sentence to a longer one
_REPEAT = 0.07  # off, for each repeated word that the source does not explain
_LONGEST_REWARDED = 1.05
_LETTERS = (25, 40)  # of those two sentences. Variants of a short one tend to pad it, and of a long one to drop words.


class Chooser:
    def __init__(self, source: str, pool: list[Draft]) -> None:
        """pool: drafts with different tokens, whose votes make them stand-ins for a reference."""
        votes, grams = np.array([each.votes for each in pool]), NGrams([each.words for each in pool])
        word_scores = np.array([score for each in pool for score in each.word_scores])
        merit = grams.expected_overlap(votes / votes.sum(), word_scores)
        merit += _LIKELIHOOD * np.array([each.likelihood for each in pool])
        merit -= _REPEAT * (np.array([each.repeats for each in pool]) - source_repeats(source)).clip(min=0)
        typical = typical_of(source, pool, merit.tolist())
        standard = Standard(source, typical, pool)
        lengths = np.array([len(each.gist) for each in pool]) / max(len(typical.gist), 1)
        reward = np.interp(len(typical.gist), _LETTERS, _LENGTH)
        merit += np.minimum(reward * lengths, max(reward, 0) * _LONGEST_REWARDED)
        self._pool, self._merit, self._overlap = pool, merit, grams.overlap()  # [n], [n] and [n, n]
        self._standard = standard

    def choose(self, count: int, weight: float, at_most: bool = False) -> list[Draft]:
        """Of different gists. Unsound drafts only fill the places that are left, or with `at_most` an empty list."""
        merit, faults = self._merit, np.array([self._standard.faults(each, at_most) for each in self._pool])
        best = {self._pool[index].gist: index for index in np.lexsort((merit, -faults)).tolist()}
        sound, picks = [index for index in best.values() if not faults[index]], []
        if sound:
            spread = spread_out(merit[sound], self._overlap[np.ix_(sound, sound)], count, weight)
            picks = [sound[each] for each in spread]
        rest = sorted((index for index in best.values() if faults[index]), key=lambda at: (faults[at], -merit[at]))
        return [self._pool[index] for index in picks + rest[: max(0, (1 if at_most else count) - len(picks))]]
