"""Hypotheses as words, which is how a reader compares them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

from ..requests import Hypothesis

_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_STEM = 3
_CACHED_WORDS = 50_000
_CONTENT_WORD = 6  # letters; shorter ones are mostly function words, which may well recur


@dataclass(frozen=True)
class Spelling:
    """How a model's tokens make words."""

    text_of: Callable[[list[int]], str]
    word_numbers: Callable[[list[int]], list[int]]
    source_text_of: Callable[[list[int]], str]


@dataclass
class Draft:
    hypothesis: Hypothesis
    text: str
    words: tuple[str, ...]  # case-folded, with punctuation apart
    ends: list[int]  # for each word, the index after its last token
    votes: float = 0.0  # its weight as a stand-in for a reference

    @cached_property
    def token_scores(self) -> list[float]:
        return self.hypothesis.plain_scores or []

    @cached_property
    def likelihood(self) -> float:
        """Per token, under the unmanipulated model."""
        return sum(self.token_scores) / len(self.token_scores)

    @cached_property
    def gist(self) -> str:
        return gist_of(self.text) or self.text

    @cached_property
    def wording(self) -> set[str]:
        return {word for word in self.words if word[:1].isalnum()}

    @cached_property
    def stems(self) -> list[str]:
        """The first letters of each longer word, so that "sits" and "sitting" are one."""
        return [word[:_STEM] for word in self.words if len(word) > _STEM]

    @cached_property
    def repeats(self) -> int:
        return _repeats([word for word in self.words if len(word) >= _CONTENT_WORD])

    @cached_property
    def repeated_phrases(self) -> int:
        return _repeats([pair for pair in pairwise(self.words) if max(map(len, pair)) >= _CONTENT_WORD])

    @property
    def word_scores(self) -> list[float]:
        return [sum(self.token_scores[start:end]) for start, end in pairwise([0, *self.ends])]


def gist_of(text: str) -> str:
    """Equal for texts that differ only in case, spacing or punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def source_repeats(source: str) -> int:
    """A generous count: shorter words are in it, since their translations may be longer."""
    return _repeats(re.findall(r"\w{4,}", source.casefold()))


def _repeats(items: Sequence[object]) -> int:
    return len(items) - len(set(items))


class Drafter:
    def __init__(self, spelling: Spelling) -> None:
        self.spelling, self._split = spelling, lru_cache(_CACHED_WORDS)(self._split_word)

    def __call__(self, hypothesis: Hypothesis) -> Draft:
        tokens, words, ends = hypothesis.tokens[:-1], [], [0]
        for _, group in groupby(zip(self.spelling.word_numbers(tokens), tokens, strict=True), key=lambda pair: pair[0]):
            for word, size in self._split(tuple([token for _, token in group])):
                words.append(word)
                ends.append(ends[-1] + size)
        return Draft(hypothesis, self.spelling.text_of(tokens), tuple(words), ends[1:])

    def _split_word(self, tokens: tuple[int, ...]) -> list[tuple[str, int]]:
        """Punctuation stands alone, and so does each token of a script without spaces."""
        parts: list[list[int]] = []
        was_alone = True
        for token in tokens:
            text = self.spelling.text_of([token])
            is_alone = bool(text) and (not any(map(str.isalnum, text)) or bool(_UNSPACED.search(text)))
            if not parts or ((is_alone or was_alone) and self.spelling.text_of(parts[-1])):
                parts.append([])
            parts[-1].append(token)
            was_alone = is_alone
        return [(self.spelling.text_of(part).casefold(), len(part)) for part in parts]
