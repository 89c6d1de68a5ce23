"""ICU's plural and select messages. Their syntax parts a line as block tags do, so each branch is translated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .base import Mark

_SELECTOR = r"(?P<selector>=?[\w.-]{1,80})\s?\{"
_HEAD = re.compile(
    r"\{\s?[\w.]{1,80}\s?,\s?(?P<type>plural|selectordinal|select)\s?,\s?(?:offset\s?:\s?\d{1,9}\s)?" + _SELECTOR
)
_AFTER_A_BRANCH = re.compile(rf"\}}(?:\s?{_SELECTOR}|\s?\}})?")
_SIGN = re.compile(r"'[{}#][^']{0,200}'|[{}#]")


@dataclass
class _Branch:
    counts: bool  # whether # is a number in it
    selector: str
    braces: int = 0  # those of placeholders, which are open now


def message_end(text: str) -> int | None:
    """Where the first message in the text ends, if it has one that is whole."""
    inside: list[_Branch] = []
    return next((mark.end for mark in _syntax(text, inside) if not inside), None)


def icu_syntax(text: str) -> Iterator[Mark]:
    """A message that is cut short keeps the syntax that it has."""
    return _syntax(text, [])


def _syntax(text: str, inside: list[_Branch]) -> Iterator[Mark]:
    place = 0
    while sign := (_SIGN if inside else _HEAD).search(text, place):
        start, place = sign.span()
        if head := _HEAD.match(text, start):
            inside.append(
                _Branch(head["type"] != "select" or any(each.counts for each in inside[-1:]), head["selector"])
            )
            place = head.end()
            yield Mark(start, head[0], "block")
            continue
        branch = inside[-1]
        if sign[0] == "{" or (sign[0] == "}" and branch.braces):
            branch.braces += 1 if sign[0] == "{" else -1
        elif after := _AFTER_A_BRANCH.match(text, start):
            place, branch.selector = after.end(), after["selector"]
            if not branch.selector:
                inside.pop()
            yield Mark(start, after[0], "block")
        elif sign[0] != "#":
            yield Mark(start, sign[0], "word")  # quoted, and so no syntax
        elif branch.counts and not branch.braces:
            yield Mark(start, "#", "number", reading="1" if branch.selector in ("one", "=1") else "")
