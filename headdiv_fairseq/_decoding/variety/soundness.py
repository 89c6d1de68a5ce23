"""Whether a draft is usable at all, beside the pool's most typical one."""

import re
from collections.abc import Sequence

from .drafts import Draft, source_repeats

_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d+")
_NAME = re.compile(r"(?<=\w )[A-Z]\w+|(?<=, )[A-Z]\w+|\b[A-Z]{2,}\b")

_SHORTEST, _LONGEST, _LEEWAY = 0.85, 1.25, 6  # times the typical draft's letters, give or take this many
_WORST_TOTAL, _WORST_MEAN = 4.0, 0.5  # log-probability below the typical draft's: once, and for each token
_DOUBTFUL_TOTAL = 1.0  # in place of _WORST_TOTAL, where a place may stay empty
_WORST_TOKEN = -9.0
_KEPT_SHARE = 0.5  # of the pool's votes; a capitalised word that fewer drafts copy may be no name
_STRAY_SHARE, _STRAY_FROM = 0.25, 8  # of the typical draft's words, if it has this many: a few can all be reworded
_GAP, _GAP_SHARE = 3, 0.3  # longer words in a row, each with this share of the votes; rewording seldom replaces so many
_COPIED_SHARE = 0.5  # of a draft's words; with more of them from the source, it may be untranslated
_TRANSLATED_VOTES = 0.2  # with fewer, copying is what this model or this sentence calls for


def typical_of(source: str, pool: Sequence[Draft], merits: Sequence[float]) -> Draft:
    """The best draft, but no copy of the source where the model also translates it."""
    words = set(_WORD.findall(source.casefold()))
    ranked = [pool[index] for index in sorted(range(len(pool)), key=lambda index: -merits[index])]
    translated = [each for each in ranked if len(each.wording & words) <= _COPIED_SHARE * len(each.wording)]
    is_usual = sum(each.votes for each in translated) >= _TRANSLATED_VOTES * sum(each.votes for each in pool)
    return translated[0] if is_usual else ranked[0]


class Standard:
    def __init__(self, source: str, typical: Draft, pool: Sequence[Draft]) -> None:
        self._source_repeats = source_repeats(source)
        self._numbers = set(_NUMBER.findall(source))
        self._names = {name.casefold() for name in _NAME.findall(source)}
        facts, stems = [self._facts(each) for each in pool], [set(each.stems) for each in pool]
        votes = sum(each.votes for each in pool)

        def share(item: str, held: list[set[str]]) -> float:
            return sum(each.votes for each, own in zip(pool, held, strict=True) if item in own) / votes

        self._kept = {
            fact for fact in self._facts(typical) if fact in self._numbers or share(fact, facts) >= _KEPT_SHARE
        }
        self._sizes = _SHORTEST * len(typical.gist) - _LEEWAY, _LONGEST * len(typical.gist) + _LEEWAY
        self._fair_total = sum(typical.token_scores) - _WORST_MEAN * len(typical.token_scores)
        self._wording = typical.wording if len(typical.wording) >= _STRAY_FROM else set()
        self._agreed_stems = [stem for stem in typical.stems if share(stem, stems) >= _GAP_SHARE]
        self._least_token = min(_WORST_TOKEN, *typical.token_scores)

    def faults(self, draft: Draft, is_strict: bool) -> int:
        """0 for a sound draft. Losing something of the source counts for more than being unlikely."""
        loses = len(draft.gist) < max(self._sizes[0], 1) or not self._kept <= self._facts(draft) or self._has_gap(draft)
        least_total = self._fair_total - (_DOUBTFUL_TOTAL if is_strict else _WORST_TOTAL)
        is_unlikely = sum(draft.token_scores) < least_total or min(draft.token_scores) < self._least_token
        # A phrase that comes twice usually stands where another is missing.
        stutters = draft.repeated_phrases > self._source_repeats
        # An invention or an untranslated copy would otherwise look like the most diverse output of all.
        strays = len(draft.wording & self._wording) < _STRAY_SHARE * len(self._wording)
        return 4 * strays + 2 * loses + (is_unlikely or stutters or len(draft.gist) > self._sizes[1])

    def _has_gap(self, draft: Draft) -> bool:
        """A lost phrase, which padding elsewhere can hide from the test of length."""
        missing = "".join("+" if stem in draft.stems else "-" for stem in self._agreed_stems)
        return "-" * _GAP in missing

    def _facts(self, draft: Draft) -> set[str]:
        """The source's numbers and names that it has."""
        text = draft.text.casefold()
        return {name for name in self._names if name in text} | self._numbers & set(_NUMBER.findall(text))
