"""Whether two texts state the same numbers and units, in whatever language and form."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import islice

from .locales import Conventions, language
from .words import Span

_DIGITS = re.compile(
    r"(?:(?<![^\s(])[-−])?(?:\d{1,3}(?:\s\d{3}(?!\d)){1,8}|\d{1,30})"
    r"(?:(?:[.,:/⁄'’]|\s?h\s?(?=\d\d(?!\d)))\d{1,30}){0,8}|[¼-¾⅐-⅞]"
)
_SPACE = re.compile(r"\.?[\s-]?")
_BEFORE_A_UNIT = re.compile(r"\.?[\s-]?(?:US-?\s?|\w{1,2}[\s'’])")  # milliards de dollars
_MOST_COMPARED = 200  # numbers in a text


@dataclass
class Quantity:
    span: Span
    groups: tuple[int, ...]  # of digits; none for a number in words
    readings: set[object]  # values, and groups for what may be a time or a date
    scale: int = 1  # a million, for 2 million
    units: set[str] = field(default_factory=set)
    unit_span: Span | None = None

    @property
    def whole_readings(self) -> set[object]:
        return {each * self.scale if isinstance(each, Decimal) else each for each in self.readings}

    def states(self, other: "Quantity") -> bool:
        """A number may gain a scale, since CLDR does not know every abbreviation."""
        return bool(self.whole_readings & other.whole_readings or (self.scale == 1 and self.readings & other.readings))


def differences(source: str, text: str, languages: tuple[str | None, str | None]) -> Iterator[tuple[str, Span | None]]:
    """For each "number" or "unit" that the text lost, invented or changed, its place there if it has one."""
    theirs, ours = map(language, languages)
    wanted = _source_quantities(source, theirs)
    if not wanted and not _DIGITS.search(text):
        return
    left, lost = _quantities(text, ours), []
    for each in wanted:
        found = next((other for other in left if each.states(other)), None)
        if found is None:
            lost.append(each)
            continue
        left.remove(found)
        if theirs.is_known and ours.is_known and _unit_differs(each, found, source, text, theirs, ours):
            yield (
                "unit",
                (min(found.span[0], *(found.unit_span or found.span)), max(*found.span, *(found.unit_span or ()))),
            )
    if len(lost) != len(left) and _all_groups(lost) == _all_groups(left) and all(each.scale == 1 for each in lost):
        return  # 3-2 for 3:2
    lost_digits = [each for each in lost if each.groups and not _is_spelt(each, text, ours)]
    is_reworded = any(each.groups and _is_spelt(each, source, theirs) for each in left)  # 200 for two hundred
    has_lost_words = any(not each.groups for each in lost) and not is_reworded
    # A number in words may come by itself, as for "both" and "a dozen".
    new = [
        each for each in left if (not _is_spelt(each, source, theirs) if each.groups else lost_digits or has_lost_words)
    ]
    yield from (("number", each.span) for each in new)
    # Two is often "both", and a language that CLDR cannot spell may have any number in words.
    lost_words = [
        each
        for each in lost
        if not each.groups and each.readings != {2} and ours.spellings(3) and not _is_spelt(each, text, ours)
    ]
    if len(lost_digits) + len(lost_words) * (not is_reworded) > len(new):
        yield "number", None


def _quantities(text: str, rules: Conventions) -> list[Quantity]:
    found = [_in_digits(each, rules) for each in islice(_DIGITS.finditer(text), _MOST_COMPARED)]
    for word in islice(rules.number_words.pattern.finditer(text), _MOST_COMPARED):
        found.append(Quantity(word.span(), (), set(map(Decimal, rules.number_words.meanings(word)))))
    for each in found:
        _read_around(each, text, rules)
    return sorted(found, key=lambda each: each.span)


_source_quantities = lru_cache(16)(_quantities)


def _in_digits(found: re.Match[str], rules: Conventions) -> Quantity:
    digits = unicodedata.normalize("NFKC", found[0]).replace("−", "-")
    groups = tuple(map(int, re.findall(r"\d+", digits)))
    readings: set[object] = {digits} if re.fullmatch(r"0\d\d+", digits) else {*rules.values(digits)}  # 007 is a name
    is_a_time = len(groups) == 2 and groups[0] <= 24 and re.search(r"[:.h]\s?[0-5]\d\Z", digits)
    if is_a_time or not readings:
        readings.add(groups if len(groups) < 3 else tuple(sorted(groups)))  # a date's order is its language's
    if is_a_time and not groups[1]:
        readings.add(Decimal(groups[0]))
    return Quantity(found.span(), groups, readings)


def _read_around(quantity: Quantity, text: str, rules: Conventions) -> None:
    start, end = quantity.span
    if rules.afternoon.match(text, end):
        for each in [each for each in quantity.readings if isinstance(each, tuple | Decimal)]:
            quantity.readings.add((each[0] + 12, *each[1:]) if isinstance(each, tuple) else each + 12)
    if scale := _after(rules.magnitudes.pattern, text, end, [_SPACE]):
        quantity.scale, quantity.span = max(rules.magnitudes.meanings(scale), default=1), (start, scale.end())
    sign = rules.units.pattern.match(text, start - 1) if start and not text[start - 1].isalnum() else None
    if unit := sign or _after(rules.units.pattern, text, quantity.span[1], [_SPACE, _BEFORE_A_UNIT][: 1 + bool(scale)]):
        quantity.units, quantity.unit_span = rules.units.meanings(unit), unit.span()


def _after(pattern: re.Pattern[str], text: str, end: int, gaps: list[re.Pattern[str]]) -> re.Match[str] | None:
    starts = (gap.end() for each in gaps if (gap := each.match(text, end)))
    return next(filter(None, (pattern.match(text, start) for start in starts)), None)


def _unit_differs(
    wanted: Quantity, found: Quantity, source: str, text: str, theirs: Conventions, ours: Conventions
) -> bool:
    """A unit may stand elsewhere, as in a range, and a duration is often reworded."""
    if wanted.units and found.units:
        return not wanted.units & found.units
    if found.scale != wanted.scale:  # the m of 5m was no metre
        return False
    units = wanted.units or found.units
    if not units or any(each.startswith("duration") for each in units):
        return False
    bare, other, names = (found, text, ours.units) if wanted.units else (wanted, source, theirs.units)
    return not units & names.clipped(other[bare.span[1] :]).union(*map(names.meanings, names.pattern.finditer(other)))


def _all_groups(quantities: list[Quantity]) -> list[int]:
    return [group for each in quantities for group in each.groups or (-1,)]


def _is_spelt(quantity: Quantity, text: str, rules: Conventions) -> bool:
    """Perhaps inside a word, as in dreitägig."""
    letters = _letters(text)
    whole = (
        int(each)
        for each in quantity.whole_readings
        if isinstance(each, Decimal) and 0 <= each < 10**15 and each == int(each)
    )
    return any((_letters(word) or word) in letters for number in whole for word in rules.spellings(number))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))
