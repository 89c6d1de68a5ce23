"""What the checks share."""

from collections.abc import Callable
from typing import Any

import regex

from ..._language.words import Span
from ..._markup.marks import Mark, find_marks, places_of
from ..candidates import Candidate
from ..pool import Pool
from ..translation import Doubt, quoted

Check = Callable[[Pool[Any]], list[list[Doubt]]]

NAME = regex.compile(r"(?<=[\w,] )\p{Lu}\w+|\b\p{Lu}{2,}\b")
MOST = 0.5  # of the votes
STEM = 3  # letters, so that "sits" and "sitting" are one. Two languages share many shorter words by chance.


def none(pool: Pool[Any]) -> list[list[Doubt]]:
    return [[] for _ in pool.candidates]


def places_among(words: list[str], wanted: set[str]) -> list[int]:
    return [] if wanted.isdisjoint(words) else [at for at, word in enumerate(words) if word in wanted]


def at_words(kind: str, candidate: Candidate, words: list[int], message: str) -> list[Doubt]:
    """One doubt for each run of these words. message: with {} for them."""
    if not words:
        return []
    starts = (candidate.spans[word][0] for word in words if word - 1 not in words)
    ends = (candidate.spans[word][1] for word in words if word + 1 not in words)
    return [at(kind, candidate, span, message) for span in zip(starts, ends, strict=True)]


def at(kind: str, candidate: Candidate, span: Span, message: str) -> Doubt:
    return Doubt(kind, *span, message.replace("{}", quoted(candidate.text[slice(*span)]), 1))


def source_marks(pool: Pool[Any]) -> list[Mark]:
    """Those that are no part of its wording, unlike an escaped letter or a raised digit."""
    return [
        mark for mark in find_marks(pool.source.text) if not (mark.reading or mark.is_raised or mark.kind == "shortcut")
    ]


def without_marks(pool: Pool[Any], text: str) -> str:
    """With spaces for the source's marks, so that places stay."""
    marks = pool.measured(source_marks)
    for start, end in places_of(marks, text) if marks else ():
        text = text[:start] + " " * (end - start) + text[end:]
    return text
