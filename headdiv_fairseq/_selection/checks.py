"""Whether a candidate is usable at all, beside the pool's typical one. Each check says of each whether it fails."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import regex

from .candidates import Candidate
from .pool import CONTENT_WORD, Pool, repeats

Check = Callable[[Pool[Any]], list[bool]]

_NUMBER = regex.compile(r"\d+")
_NAME = regex.compile(r"(?<=[\w,] )\p{Lu}\w+|\b\p{Lu}{2,}\b")

_SHORTEST, _LONGEST, _LEEWAY = 0.85, 1.25, 6  # times the typical candidate's letters, give or take this many
_WORST_TOTAL, _WORST_MEAN = 4.0, 0.5  # log-probability below the typical candidate's: once, and for each token
_DOUBTFUL_TOTAL = 1.0  # in place of _WORST_TOTAL, where a place may stay empty
_WORST_TOKEN = -9.0
_KEPT_SHARE = 0.5  # of the votes; a capitalised word that fewer candidates copy may be no name
_STRAY_SHARE, _STRAY_FROM = 0.25, 8  # of the typical candidate's words, if it has this many: a few can all be reworded
_GAP, _GAP_SHARE = 3, 0.3  # longer words in a row, each with this share of the votes; rewording seldom replaces so many
_STEM = 3  # letters, so that "sits" and "sitting" are one


def strays(pool: Pool[Any]) -> list[bool]:
    """An invention or an untranslated copy would otherwise look like the most diverse output of all."""
    usual = pool.typical.wording if len(pool.typical.wording) >= _STRAY_FROM else set()
    return [len(each.wording & usual) < _STRAY_SHARE * len(usual) for each in pool.candidates]


def too_short(pool: Pool[Any]) -> list[bool]:
    least = max(_SHORTEST * len(pool.typical.gist) - _LEEWAY, 1)
    return [len(each.gist) < least for each in pool.candidates]


def too_long(pool: Pool[Any]) -> list[bool]:
    return [len(each.gist) > _LONGEST * len(pool.typical.gist) + _LEEWAY for each in pool.candidates]


def loses_a_number(pool: Pool[Any]) -> list[bool]:
    kept = set(_NUMBER.findall(pool.source)) & set(_NUMBER.findall(pool.typical.text))
    return [bool(kept) and not kept <= set(_NUMBER.findall(each.text)) for each in pool.candidates]


def loses_a_name(pool: Pool[Any]) -> list[bool]:
    texts, usual = [each.text.casefold() for each in pool.candidates], pool.typical.text.casefold()
    names = {name for name in map(str.casefold, _NAME.findall(pool.source)) if name in usual}
    kept = [name for name in names if pool.share_with(name in text for text in texts) >= _KEPT_SHARE]
    return [not all(name in text for name in kept) for text in texts]


def loses_a_phrase(pool: Pool[Any]) -> list[bool]:
    """Padding elsewhere can hide that from the test of length."""
    stems = [set(_stems(each)) for each in pool.candidates]
    agreed = [stem for stem in _stems(pool.typical) if pool.share_with(stem in own for own in stems) >= _GAP_SHARE]
    return ["-" * _GAP in "".join("+" if stem in own else "-" for stem in agreed) for own in stems]


def stutters(pool: Pool[Any]) -> list[bool]:
    """A phrase that comes twice usually stands where another is missing."""
    phrases = (
        [pair for pair in pairwise(each.words) if max(map(len, pair)) >= CONTENT_WORD] for each in pool.candidates
    )
    return [repeats(each) > pool.source_repeats for each in phrases]


def unlikely(pool: Pool[Any], margin: float = _WORST_TOTAL) -> list[bool]:
    least = sum(pool.typical.scores) - _WORST_MEAN * len(pool.typical.scores) - margin
    return [sum(each.scores) < least for each in pool.candidates]


def somewhat_unlikely(pool: Pool[Any]) -> list[bool]:
    return unlikely(pool, _DOUBTFUL_TOTAL)


def unlikely_token(pool: Pool[Any]) -> list[bool]:
    least = min([_WORST_TOKEN, *pool.typical.scores])
    return [min(each.scores, default=0) < least for each in pool.candidates]


def _stems(candidate: Candidate) -> list[str]:
    return [word[:_STEM] for word in candidate.words if len(word) > _STEM]
