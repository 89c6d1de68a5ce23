"""Plural forms. A model writes the right one if it is shown a number that selects it."""

import re
from collections.abc import Sequence
from functools import cache

from .codes import plain_language

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
COUNTS = range(200)  # enough to tell every language's forms apart

# The words that a singular may have in place of its count: the numeral first, and then the articles.
_ONE = {
    "en": ("one", "an?"),
    "de": ("ein(?:e[mnrs]?)?",),
    "fr": ("une?",),
    "es": ("un[ao]?",),
    "it": ("un[ao]?",),
    "pt": ("uma?",),
    "nl": ("één", "een"),
}


@cache
def forms_of(language: str | None) -> dict[str, list[int]]:
    """Each of its CLDR categories, with the counts that select it. Empty for a language that CLDR lacks."""
    from babel import Locale, UnknownLocaleError

    for code in (language, plain_language(language)) if language else ():
        try:
            rule = Locale.parse(str(code).replace("-", "_")).plural_form
        except (UnknownLocaleError, ValueError):
            continue
        counts = {name: [count for count in COUNTS if rule(count) == name] for name in CATEGORIES}
        # One for millions or fractions has no such count, and takes the form of 2.
        return {name: counts[name] or counts[rule(2)] for name in CATEGORIES if name in (*rule.tags, "other")}
    return {}


def example(counts: Sequence[int], source: str, is_singular: bool) -> int:
    """The count that the model is shown. It is none that the source has already."""
    if is_singular and 1 in counts:
        return 1
    taken = set(re.findall(r"\d+", source))
    return next((count for count in counts if count > 1 and str(count) not in taken), counts[0] if counts else 2)


def source_for(counts: Sequence[int], singular: str, plural: str, count: str, language: str | None) -> tuple[str, int]:
    """What to translate for the form of these counts, and with which count in it.

    count: the plural's placeholder for it, if it has one. French's first form serves 0 too, and Russian's 21,
    so "One file" will not do for those.
    """
    if 1 not in counts or 2 in counts:
        return plural, example(counts, plural, False)
    if list(counts) == [1] or not count or count in singular:
        return singular, 1
    if max(counts) == 1:
        for word in ("1", *_ONE.get(plain_language(language) or "en", ())):
            if found := re.search(rf"(?i)(?<![\w%{{$.,])(?:{word})(?= )", singular):
                return singular[: found.start()] + count + singular[found.end() :], 1
    return plural, example(counts, plural, False)
