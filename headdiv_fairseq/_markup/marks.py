"""Find what must come through a translation unchanged: placeholders, markup, escapes, addresses and emoji."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .syntax import markdown
from .syntax.base import TAKEN, Mark
from .syntax.escapes import escapes
from .syntax.icu import icu_syntax
from .syntax.placeholders import placeholders, references
from .syntax.rst import roles
from .syntax.social import addresses, emojis
from .syntax.tags import tags
from .syntax.typography import raised, shortcut

__all__ = ["Mark", "find_marks", "marks_within", "places_of"]

# Each round sees the text without what those before it took: the braces of a plural are no placeholder's.
_ROUNDS = (
    (roles, references),
    (markdown.code,),
    (icu_syntax, markdown.names),
    (markdown.structure, shortcut),
    (tags, placeholders, escapes, addresses, raised),
    (markdown.emphasis, emojis),
)
# What stands before a footnote's number. After a shorter word it is part of a unit or a formula, as in km² and CO₂.
_BEFORE_A_FOOTNOTE = re.compile(r"(?:[a-zß-ÿ]{4}|[.,;:!?”’»])\Z")


def find_marks(text: str, patterns: Sequence[re.Pattern[str]] = (), given: Sequence[Mark] = ()) -> list[Mark]:
    """In order, and apart: a mark inside another is part of it, and two that overlap are one.

    given: those that a file's format knows of. No finder sees them.
    """
    marks = list(given)
    rest = _without(text, marks)
    for finders in _ROUNDS:
        if found := [mark for finder in finders for mark in finder(rest)]:
            marks = _apart(text, [*marks, *found])
            rest = _without(text, marks)
    matches = (each for pattern in patterns for each in pattern.finditer(text) if each[0])
    found = [Mark(each.start(), each[0], "number" if each[0].isdecimal() else "word") for each in matches]
    return _with_pairs([_as_footnote(text, mark) for mark in (_apart(text, [*marks, *found]) if found else marks)])


def marks_within(marks: list[Mark], start: int, end: int) -> list[Mark]:
    """Those of this stretch of the text, with their places counted from its start."""
    first, last = (bisect_left(marks, edge, key=lambda mark: mark.start) for edge in (start, end))
    return [replace(mark, start=mark.start - start) for mark in marks[first:last]]


def places_of(marks: Sequence[Mark], translation: str) -> list[tuple[int, int]]:
    """Where a translation has these marks."""
    texts = sorted({mark.text for mark in marks}, key=len, reverse=True)
    return [each.span() for each in re.finditer("|".join(map(re.escape, texts)), translation)] if texts else []


def _as_footnote(text: str, mark: Mark) -> Mark:
    """A footnote only has a place, so that the word before it is translated."""
    is_footnote = (
        mark.is_raised and mark.reading and _BEFORE_A_FOOTNOTE.search(text, max(mark.start - 4, 0), mark.start)
    )
    return Mark(mark.start, mark.text, "point") if is_footnote else mark


def _without(text: str, marks: list[Mark]) -> str:
    parts, end = [], 0
    for mark in marks:
        parts += [text[end : mark.start], TAKEN * len(mark.text)]
        end = mark.end
    return "".join([*parts, text[end:]])


def _apart(text: str, found: Iterable[Mark]) -> list[Mark]:
    """Each with its text as the line has it, since its finder saw none of the marks inside it."""
    firsts: list[Mark] = []
    ends: list[int] = []
    for mark in sorted(found, key=lambda each: (each.start, -len(each.text))):
        if not firsts or ends[-1] <= mark.start:
            firsts.append(mark)
            ends.append(mark.end)
        elif ends[-1] < mark.end:
            is_address = firsts[-1].is_address or mark.is_address
            firsts[-1], ends[-1] = Mark(firsts[-1].start, "", "word", is_address=is_address), mark.end
    return [
        mark if (own := text[mark.start : end]) == mark.text else replace(mark, text=own)
        for mark, end in zip(firsts, ends, strict=True)
    ]


def _with_pairs(marks: list[Mark]) -> list[Mark]:
    """Pairs never cross."""
    waiting: list[int] = []
    for index, mark in enumerate(marks):
        if mark.kind == "open":
            waiting.append(index)
        elif mark.kind == "close" and waiting and marks[waiting[-1]].name == mark.name:
            partner = waiting.pop()
            marks[partner], marks[index] = replace(marks[partner], pair=partner), replace(mark, pair=partner)
    return marks
