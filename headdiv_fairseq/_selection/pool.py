"""One sentence's candidates, and what has been measured of them. Several choices can share it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from .candidates import Candidate, words_of
from .metrics import OF_TEXTS, OwnMetric, ngram_f1, own_metric
from .ngrams import Matrix, NGrams

Some = TypeVar("Some", bound=Candidate)

LIKELIHOOD, REPETITION = 0.2, -0.07  # their weights beside the consensus
CONTENT_WORD = 6  # letters; shorter ones are mostly function words, which may well recur
_SOURCE_WORD = 4  # the same in the source, whose words may have longer translations
_COPIED_SHARE = 0.5  # of a candidate's words; with more of them from the source, it may be untranslated
_TRANSLATED_VOTES = 0.2  # with fewer, copying is what this model or this sentence calls for


class Pool(Generic[Some]):
    """Candidates with equal text are one, however they were split into tokens: the likeliest, with all their votes."""

    def __init__(
        self, source: str, candidates: Iterable[Some], metric: str | OwnMetric = "ngram", by_tokens: bool = False
    ) -> None:
        """by_tokens: n-grams are of a model's tokens, where there are any, and not of words."""
        groups: dict[str, list[Some]] = {}
        for each in candidates:
            groups.setdefault(each.text, []).append(each)
        self.source, self.metric, self._by_tokens = source, metric, by_tokens
        self.candidates = [max(group, key=lambda each: each.likelihood) for group in groups.values()]
        votes = np.array([sum(each.votes for each in group) for group in groups.values()])
        self.shares: Matrix = votes / votes.sum()  # [n]

    @cached_property
    def source_words(self) -> list[str]:
        return words_of(self.source)

    @cached_property
    def grams(self) -> NGrams:
        return NGrams([each.pieces if self._by_tokens and each.scores else each.words for each in self.candidates])

    @cached_property
    def likeness(self) -> Matrix:
        """[n, n], by the metric."""
        texts = [each.text for each in self.candidates]
        if not isinstance(self.metric, str):
            return own_metric(self.metric, texts)
        return ngram_f1(self.grams) if self.metric == "ngram" else OF_TEXTS[self.metric](texts)

    @cached_property
    def agreement(self) -> Matrix:
        """[n], the mean likeness to the whole pool, itself and duplicates included."""
        return np.asarray((self.likeness * self.shares).sum(1))

    @cached_property
    def consensus(self) -> Matrix:
        """[n], the expected likeness to a reference. With n-grams it also heeds the model's own belief in each."""
        if self.metric != "ngram":
            return self.agreement
        scores = [score for each in self.candidates for score in each.word_scores]
        return self.grams.expected_overlap(self.shares, np.array(scores))

    @cached_property
    def likelihoods(self) -> Matrix:
        return np.array([each.likelihood for each in self.candidates])

    @cached_property
    def source_repeats(self) -> int:
        return repeats([word for word in self.source_words if len(word) >= _SOURCE_WORD])

    @cached_property
    def repetitions(self) -> Matrix:
        """[n], repeated words that the source does not explain."""
        own = [repeats([word for word in each.words if len(word) >= CONTENT_WORD]) for each in self.candidates]
        return (np.array(own, float) - self.source_repeats).clip(min=0)

    @cached_property
    def typical(self) -> Some:
        """The one that the others are measured by. It is no copy of the source where the model also translates it."""
        words = set(self.source_words)
        is_translated = np.array(
            [len(each.wording & words) <= _COPIED_SHARE * len(each.wording) for each in self.candidates]
        )
        is_eligible = is_translated | (self.shares[is_translated].sum() < _TRANSLATED_VOTES)
        merit = self.consensus + LIKELIHOOD * self.likelihoods + REPETITION * self.repetitions
        return self.candidates[int(np.where(is_eligible, merit, -np.inf).argmax())]

    def share_with(self, holds: Iterable[bool]) -> float:
        """Of the votes. holds: for each candidate."""
        return float(self.shares[list(holds)].sum())


def repeats(items: Sequence[object]) -> int:
    return len(items) - len(set(items))
