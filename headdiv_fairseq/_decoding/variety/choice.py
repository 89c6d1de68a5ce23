"""One sentence's choice of M outputs: good by consensus and likelihood, and unlike each other."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ..selection import ngram_overlap, spread_out
from .drafts import Draft, Gram, grams_of
from .lattice import Lattice
from .soundness import Standard

# A draft's merit is its agreement with the pool, from 0 to 1, and these three terms.
_LIKELIHOOD = 0.38  # times its log-probability a token
_LENGTH = 0.4  # times its length over the typical draft's
_REPEAT = 0.1  # off, for each repeated word that the source does not explain
_LONGEST_REWARDED = 1.05
_REWARDED_FROM = (25, 45)  # letters, for none and all of it: a reward would only pad a very short sentence


class Chooser:
    def __init__(self, source: str, pool: list[Draft]) -> None:
        """pool: drafts with different tokens, whose votes make them stand-ins for a reference."""
        self.pool, votes = pool, np.array([each.votes for each in pool])
        self._votes = votes / votes.sum()  # [n]
        self._overlap = ngram_overlap([each.words for each in pool])  # [n, n]
        agreements = self._overlap @ self._votes
        self._mean_agreement = float(self._votes @ agreements)
        self._typical = pool[int((agreements + _LIKELIHOOD * np.array([each.likelihood for each in pool])).argmax())]
        self._length_reward = float(np.interp(len(self._typical.gist), _REWARDED_FROM, (0, _LENGTH)))
        self._standard = Standard(source, self._typical, pool)

    def choose(self, count: int, weight: float, extra: Sequence[Draft] = (), at_most: bool = False) -> list[Draft]:
        """Of different gists. Unsound drafts only fill the places that are left, or with `at_most` an empty list."""
        drafts = [*self.pool, *extra]
        overlap = ngram_overlap([each.words for each in drafts]) if extra else self._overlap
        merit = overlap[:, : len(self.pool)] @ self._votes + np.array([self._own_merit(each) for each in drafts])
        faults = np.array([self._standard.faults(each) for each in drafts])
        best = {drafts[index].gist: index for index in np.lexsort((merit, -faults)).tolist()}
        sound, picks = [index for index in best.values() if not faults[index]], []
        if sound:
            picks = [sound[each] for each in spread_out(merit[sound], overlap[np.ix_(sound, sound)], count, weight)]
        rest = sorted((index for index in best.values() if faults[index]), key=lambda at: (faults[at], -merit[at]))
        return [drafts[index] for index in picks + rest[: max(0, (1 if at_most else count) - len(picks))]]

    def splices(self, picks: list[Draft], weight: float) -> Iterator[list[int]]:
        """For each pick in turn, the path that would do best in its place, by a linear form of the objective."""
        lattice, penalty = self._lattice, 2 * weight / max(len(picks) - 1, 1)
        shared = [lattice.shares(dict.fromkeys(each.gram_set, 1.0)) for each in picks]
        pairs = [(one.gram_set, other.gram_set) for one in picks for other in picks if one is not other]
        likeness = np.mean([len(one & other) / max(len(one), 1) for one, other in pairs] or [0])
        for place in range(len(picks)):
            # Overlap is an F1, so each further word also dilutes what is shared.
            others = sum(shared) - shared[place] - lattice.is_word * (len(picks) - 1) * likeness / 2
            tokens, words = lattice.best(self._edge_merits - penalty * others)
            yield tokens
            shared[place] = lattice.shares({gram: 1.0 for grams in grams_of(words) for gram in grams})

    def _own_merit(self, draft: Draft) -> float:
        length = min(len(draft.gist) / max(len(self._typical.gist), 1), _LONGEST_REWARDED)
        repeats = max(0, draft.repeats - self._standard.source_repeats)
        return _LIKELIHOOD * draft.likelihood + self._length_reward * length - _REPEAT * repeats

    @cached_property
    def _lattice(self) -> Lattice:
        return Lattice(self.pool)

    @cached_property
    def _edge_merits(self) -> np.ndarray:
        """[edges], what each adds to a draft's merit, times the draft's words."""
        lattice, typical = self._lattice, self._typical
        shares: dict[Gram, float] = {}
        for draft, votes in zip(self.pool, self._votes.tolist(), strict=True):
            for gram in draft.gram_set:
                shares[gram] = shares.get(gram, 0.0) + votes
        words_a_token = len(typical.words) / len(typical.token_scores)
        likelihood = (lattice.scores - typical.likelihood * lattice.tokens) * words_a_token
        length = lattice.is_word * (self._length_reward - self._mean_agreement / 2)
        return np.asarray(lattice.shares(shares) + _LIKELIHOOD * likelihood + length)
