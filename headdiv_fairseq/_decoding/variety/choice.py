"""One sentence's choice of M outputs: good by consensus and likelihood, and unlike each other."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..selection import ngram_overlap, spread_out
from .drafts import Draft, Gram, grams_of, repeated_words
from .lattice import Lattice

_NUMBER = re.compile(r"\d+")
_NAME = re.compile(r"(?<=\w )[A-Z]\w+|(?<=, )[A-Z]\w+|\b[A-Z]{2,}\b")


class P:
    likelihood = 0.3
    length = 0.0
    shortest, longest, leeway = 0.85, 1.25, 6
    worst_total, worst_mean = 4.0, 0.5
    worst_token = 9.0
    lat = 1.0
    repeat = 0.1
    kept_share = 0.5


@dataclass
class Chooser:
    source: str
    pool: list[Draft]  # each with different tokens

    def choose(self, count: int, weight: float, extra: Sequence[Draft] = (), at_most: bool = False) -> list[Draft]:
        drafts = [*self.pool, *extra]
        overlap = ngram_overlap([each.words for each in drafts]) if extra else self._overlap
        quality = overlap[:, : len(self.pool)] @ self._votes + np.array([self._own_merit(each) for each in drafts])
        is_sound = np.array([self._is_sound(each) for each in drafts])
        best = {drafts[index].gist: index for index in np.lexsort((quality, is_sound)).tolist()}
        sound, rest = ([index for index in best.values() if is_sound[index] == wanted] for wanted in (True, False))
        picks = (
            [sound[each] for each in spread_out(quality[sound], overlap[np.ix_(sound, sound)], count, weight)]
            if sound
            else []
        )
        if not (at_most and picks):
            picks += sorted(rest, key=lambda index: -quality[index])[: (1 if at_most else count) - len(picks)]
        return [drafts[index] for index in picks]

    def splices(self, picks: list[Draft], weight: float) -> Iterator[list[int]]:
        """For each pick in turn, the path that would do best in its place, by a linear form of the objective."""
        lattice, typical = self._lattice, self._typical
        per_word = P.likelihood * P.lat * len(typical.words) / len(typical.token_scores)
        agreement = float(self._votes @ self._overlap @ self._votes)
        base = self._agreed + per_word * (lattice.scores - typical.likelihood * lattice.tokens)
        base += lattice.is_word * (P.length - agreement / 2)
        penalty = 2 * weight / max(len(picks) - 1, 1)
        shared = [lattice.shares(dict.fromkeys(each.gram_set, 1.0)) for each in picks]
        likeness = np.mean(
            [len(a.gram_set & b.gram_set) / max(len(a.gram_set), 1) for a in picks for b in picks if a is not b] or [0]
        )
        for place in range(len(picks)):
            others = sum(shared) - shared[place] - lattice.is_word * (len(picks) - 1) * likeness / 2
            tokens, words = lattice.best(base - penalty * others)
            yield tokens
            shared[place] = lattice.shares({gram: 1.0 for grams in grams_of(words) for gram in grams})

    def _own_merit(self, draft: Draft) -> float:
        return (
            -P.repeat * max(0, draft.repeats - self._repeats)
            + P.likelihood * draft.likelihood
            + P.length * min(len(draft.gist) / max(len(self._typical.gist), 1), 1.05)
        )

    def _is_sound(self, draft: Draft) -> bool:
        typical, size = self._typical, len(self._typical.gist)
        floor = sum(typical.token_scores) - P.worst_total - P.worst_mean * len(typical.token_scores)
        return (
            P.shortest * size - P.leeway <= len(draft.gist) <= P.longest * size + P.leeway
            and sum(draft.token_scores) >= floor
            and min(draft.token_scores) >= min(-P.worst_token, *typical.token_scores)
            and self._kept <= self._facts(draft)
        )

    def _facts(self, draft: Draft) -> set[str]:
        """The source's numbers and names that it has."""
        text = draft.text.casefold()
        return {name for name in self._names if name in text} | self._numbers & set(_NUMBER.findall(text))

    @cached_property
    def _repeats(self) -> int:
        return repeated_words(re.findall(r"\w+", self.source.casefold()), shortest=4)

    @cached_property
    def _numbers(self) -> set[str]:
        return set(_NUMBER.findall(self.source))

    @cached_property
    def _names(self) -> set[str]:
        return {name.casefold() for name in _NAME.findall(self.source)}

    @cached_property
    def _kept(self) -> set[str]:
        shares: Counter[str] = Counter()
        for draft, votes in zip(self.pool, self._votes, strict=True):
            shares.update(dict.fromkeys(self._facts(draft), votes))
        return {fact for fact in self._facts(self._typical) if shares[fact] >= P.kept_share or fact in self._numbers}

    @cached_property
    def _votes(self) -> np.ndarray:
        votes = np.array([each.votes for each in self.pool])
        return np.asarray(votes / votes.sum())

    @cached_property
    def _overlap(self) -> np.ndarray:
        return ngram_overlap([each.words for each in self.pool])

    @cached_property
    def _typical(self) -> Draft:
        return self.pool[
            int(
                (
                    self._overlap @ self._votes + P.likelihood * np.array([each.likelihood for each in self.pool])
                ).argmax()
            )
        ]

    @cached_property
    def _lattice(self) -> Lattice:
        return Lattice(self.pool)

    @cached_property
    def _agreed(self) -> np.ndarray:
        shares: dict[Gram, float] = {}
        for draft, votes in zip(self.pool, self._votes.tolist(), strict=True):
            for gram in draft.gram_set if votes else ():
                shares[gram] = shares.get(gram, 0.0) + votes
        return self._lattice.shares(shares)
