"""The format strings of a PO entry, as its flags declare them. msgfmt refuses a translation whose directives differ."""

import re
from collections import Counter
from collections.abc import Collection

from .._markup.syntax.base import Mark

_PRINTF = re.compile(
    r"%(?:\d+\$|\([^()]*\))?[-+ #0'I]*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?)?)?"
    r"(?:<PRI\w+>|(?:hh|ll|[hlLqjzZt])?[A-Za-z@%])"
)
_BRACES = re.compile(r"\{\{|\}\}|\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}")
_NUMBERED = ("c", "objc", "php", "awk", "java-printf", "perl", "tcl", "ruby", "javascript")  # these know %2$s
_UNNUMBERED = ("python", "lua", "gcc-internal")


def _has(flags: Collection[str], kinds: Collection[str]) -> bool:
    return any(f"{kind}-format" in flags for kind in kinds)


def directive_marks(source: str, flags: Collection[str]) -> list[Mark]:
    found = _PRINTF.finditer(source) if _has(flags, (*_NUMBERED, *_UNNUMBERED)) else ()
    return [
        Mark(
            each.start(),
            each[0],
            "number" if each[0][-1] in "diuf>" else "word",
            is_filled_by_position=_takes_next(each[0]),
        )
        for each in found
    ]


def mended(translation: str, source: str, flags: Collection[str]) -> str:
    """A % or a brace that is none of the source's is escaped, and each directive gets the value that it had."""
    if _has(flags, (*_NUMBERED, *_UNNUMBERED)):
        translation = _in_order(_escaped(translation, source, _PRINTF, "%"), source, _has(flags, _NUMBERED))
    if _has(flags, ("python-brace", "csharp")):
        translation = _escaped(translation, source, _BRACES, "{}")
    return translation


def unnumbered(text: str) -> str:
    return re.sub(r"%\d+\$", "%", text)


def _escaped(translation: str, source: str, directive: re.Pattern[str], signs: str) -> str:
    left = Counter(map(unnumbered, directive.findall(source)))
    parts, done = [], 0
    while found := re.compile(f"[{signs}]").search(translation, done):
        own = directive.match(translation, found.start())
        is_escape = bool(own) and own[0] == found[0] * 2  # type: ignore[index]
        if own and (is_escape or left[unnumbered(own[0])] > 0):
            left[unnumbered(own[0])] -= _takes_next(own[0])  # one with a name or a number may come twice
            parts.append(translation[done : (done := own.end())])
        else:
            parts.append(translation[done : (done := found.end())] + found[0])
    return "".join([*parts, translation[done:]])


def _in_order(translation: str, source: str, may_number: bool) -> str:
    """Those that have changed places are numbered, or where that cannot be, take the source's order again."""
    wanted, found = ([each for each in _PRINTF.findall(text) if _takes_next(each)] for text in (source, translation))
    if found == wanted or sorted(found) != sorted(wanted):
        return translation
    if may_number and "*" not in "".join(wanted):
        numbered = [f"%{number}${each[1:]}" for number, each in enumerate(wanted, 1)]
        wanted = [numbered.pop(list(map(unnumbered, numbered)).index(each)) for each in found]
    rest = iter(wanted)
    return _PRINTF.sub(lambda each: next(rest) if _takes_next(each[0]) else each[0], translation)


def _takes_next(directive: str) -> bool:
    """Whether it is filled with the next of a program's values."""
    return directive[0] == "%" and directive[-1] not in "%m" and not re.match(r"%(?:\d+\$|\()", directive)
