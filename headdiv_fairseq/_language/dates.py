"""The months and weekdays that a text names."""

from functools import lru_cache
from os.path import commonprefix

import regex

from .locales import Conventions
from .words import LETTER, Span

Dates = dict[Span, set[tuple[str, int]]]  # ("month", 6) or ("day", 0), and several for a word that is ambiguous

_WORD = regex.compile(rf"{LETTER}{{3,20}}")
_INFLECTED_FROM, _CHANGED, _ADDED = 5, 2, 3  # letters: of a name, and those that its ending may change and add


def named_dates(text: str, rules: Conventions) -> Dates:
    found = {each.span(): own for each in _WORD.finditer(text) if (own := _meanings(each[0].lower(), rules))}
    if pattern := _unspaced_names(rules):
        found |= {each.span(): rules.calendar[each[0]] for each in pattern.finditer(text)}
    return found


@lru_cache(20_000)
def _meanings(word: str, rules: Conventions) -> set[tuple[str, int]]:
    """CLDR has two forms of a name at most, so a longer one may take any ending."""
    names = [
        name
        for name in rules.calendar
        if name[0] == word[0] and len(name) >= _INFLECTED_FROM and len(word) <= len(name) + _ADDED
        if len(commonprefix([word, name])) >= max(len(name) - _CHANGED, _INFLECTED_FROM - 1)
    ]
    return rules.calendar.get(word) or {each for name in names for each in rules.calendar[name]}


@lru_cache
def _unspaced_names(rules: Conventions) -> regex.Pattern[str] | None:
    names = sorted((name for name in rules.calendar if not regex.match(LETTER, name)), key=len, reverse=True)
    return regex.compile("|".join(map(regex.escape, names))) if names else None
