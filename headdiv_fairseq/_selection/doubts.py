"""What can be seen to be wrong in a text, beside its source and its pool. A check gives each candidate's doubts."""

from collections.abc import Callable
from typing import Any

import regex

from .._language.codes import plain_language
from .._language.pieces import LOST_LETTER, UNKNOWN
from .._language.quantities import differences
from .._language.words import WORD
from .candidates import Candidate
from .pool import Pool
from .translation import Doubt

Check = Callable[[Pool[Any]], list[list[Doubt]]]

_NAME = regex.compile(r"(?<=[\w,] )\p{Lu}\w+|\b\p{Lu}{2,}\b")
_ORDINARY_WORD = regex.compile(r"\p{L}\p{Ll}+")  # unlike OK and iPhone
_UNKNOWN = regex.compile(rf"{LOST_LETTER}|{UNKNOWN}")
_SPACED_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]+")

_SHORTEST, _LEEWAY = 0.75, 6  # times the typical candidate's letters, less this many
_FEWEST_LETTERS = 0.5  # times the source's, less the same, in alphabets
_KEPT_SHARE = 0.5  # of the votes; a word that fewer candidates copy is no name
_GAP, _GAP_SHARE = 3, 0.3  # longer words in a row, each with this share of the votes
_STRAY_SHARE, _STRAY_FROM = 0.25, 8  # of the typical candidate's words, if it has this many: a few can all be reworded
_STEM = 3  # letters, so that "sits" and "sitting" are one. Two languages share many shorter words by chance.
_WHOLE_SENTENCE = 4  # words that no name has


def demanded(pool: Pool[Any]) -> list[list[Doubt]]:
    return [[doubt for demand in pool.source.demands for doubt in demand(each.text)] for each in pool.candidates]


def breaks_terms(pool: Pool[Any]) -> list[list[Doubt]]:
    return [[doubt for doubt in own if doubt.kind == "term"] for own in pool.measured(demanded)]


def numbers_and_units(pool: Pool[Any]) -> list[list[Doubt]]:
    source = pool.source
    found = (differences(source.text, each.text, source.languages) if source.text else () for each in pool.candidates)
    return [[Doubt(kind, *span or ()) for kind, span in own] for own in found]


def unknown_letters(pool: Pool[Any]) -> list[list[Doubt]]:
    if _UNKNOWN.search(pool.source.text):
        return [[] for _ in pool.candidates]
    return [[Doubt("unknown", *found.span()) for found in _UNKNOWN.finditer(each.text)] for each in pool.candidates]


def untranslated(pool: Pool[Any]) -> list[list[Doubt]]:
    """Words that are copied although most of the pool translates them, and whole copies."""
    ordinary = {word.casefold() for word in WORD.findall(pool.source.text) if _ORDINARY_WORD.fullmatch(word)}
    names = set(map(str.casefold, _NAME.findall(pool.source.text)))
    rare = {word for word in ordinary - names - pool.typical.wording if len(word) > _STEM}
    rare = {word for word in rare if pool.share_with(word in each.wording for each in pool.candidates) < _KEPT_SHARE}
    languages = {plain_language(each) for each in pool.source.languages if each}
    must_translate = not pool.is_copy[pool.index[pool.typical.text]]
    found = []
    for each, is_copy in zip(pool.candidates, pool.is_copy, strict=True):
        is_whole = len(languages) == 2 and len(ordinary) >= _WHOLE_SENTENCE and each.wording <= set(pool.source_words)
        copied = ordinary if is_whole else ordinary - pool.typical.wording if is_copy and must_translate else rare
        words = {at for at, word in enumerate(each.words) if word in copied} - pool.source.given_words(each)
        found.append(at_words("untranslated", each, sorted(words)))
    return found


def too_short(pool: Pool[Any]) -> list[list[Doubt]]:
    usual = len(pool.gists[pool.index[pool.typical.text]])
    least = max(_SHORTEST * usual - _LEEWAY, min(usual, 1))
    if (
        all(2 * _letters(text) > len(text) for text in (pool.source.text, pool.typical.text))
        and not pool.source.wording
    ):
        least = max(least, _FEWEST_LETTERS * _letters(pool.source.text) - _LEEWAY)
    return _missing([len(gist) < least for gist in pool.gists])


def lost_names(pool: Pool[Any]) -> list[list[Doubt]]:
    texts, usual = [each.text.casefold() for each in pool.candidates], pool.typical.text.casefold()
    names = {name for name in map(str.casefold, _NAME.findall(pool.source.text)) if name in usual}
    names -= {pool.source.text.strip(".!? ").casefold()}  # OK has translations
    kept = [name for name in names if pool.share_with(name in text for text in texts) >= _KEPT_SHARE]
    return _missing([not all(name in text for name in kept) for text in texts])


def lost_phrases(pool: Pool[Any]) -> list[list[Doubt]]:
    """Padding elsewhere can hide one from the test of length. A rewording brings as many new words as it drops."""
    stems, usual = [set(_stems(each)) for each in pool.candidates], _stems(pool.typical)
    agreed = [stem for stem in usual if pool.share_with(stem in own for own in stems) >= _GAP_SHARE]
    gaps = (max(map(len, "".join(" " if stem in own else "-" for stem in agreed).split(" "))) for own in stems)
    # An invention would otherwise look like the most diverse output of all.
    words = pool.typical.wording if len(pool.typical.wording) >= _STRAY_FROM else set()
    return _missing(
        [
            (gap >= _GAP and gap > len(own.difference(usual))) or len(each.wording & words) < _STRAY_SHARE * len(words)
            for each, gap, own in zip(pool.candidates, gaps, stems, strict=True)
        ]
    )


# With how bad it is to fail each, for the places that must be filled all the same.
CHECKS: dict[Check, int] = {
    demanded: 8,
    untranslated: 4,
    **dict.fromkeys((numbers_and_units, too_short, lost_names, lost_phrases), 2),
    unknown_letters: 1,
}


def at_words(kind: str, candidate: Candidate, words: list[int]) -> list[Doubt]:
    """One doubt for each run of these words."""
    starts = (candidate.spans[word][0] for word in words if word - 1 not in words)
    ends = (candidate.spans[word][1] for word in words if word + 1 not in words)
    return [Doubt(kind, *span) for span in zip(starts, ends, strict=True)]


def _missing(fails: list[bool]) -> list[list[Doubt]]:
    return [[Doubt("missing")] * each for each in fails]


def _stems(candidate: Candidate) -> list[str]:
    return [word[:_STEM] for word in candidate.words if len(word) > _STEM]


def _letters(text: str) -> int:
    return sum(map(len, _SPACED_WORD.findall(text)))
