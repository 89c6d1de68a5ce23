"""ICU's plural and select messages. Their syntax parts a line as block tags do, so each branch is translated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..._language.words import Span
from .base import Mark

_SELECTOR = r"(?P<selector>=?[\w.-]{1,80})\s{0,80}\{"
_GAP = r"\s{0,80}"
_HEAD = re.compile(
    rf"\{{{_GAP}(?P<name>[\w.]{{1,80}}){_GAP},{_GAP}(?P<type>plural|selectordinal|select){_GAP},{_GAP}"
    rf"(?P<offset>offset\s?:\s?\d{{1,9}}\s{{1,80}})?{_SELECTOR}"
)
_AFTER_A_BRANCH = re.compile(rf"\}}(?:{_GAP}{_SELECTOR}|{_GAP}\}})?")
_SIGN = re.compile(r"'[{}#][^']{0,200}'|[{}#]")
_ARGUMENT = re.compile(r"\{ ?([\w.]{1,80}) ?(?:, ?number ?)?\}")


@dataclass
class Plural:
    """A message of any of the three kinds, while it is read. Its places are by selector."""

    start: int
    kind: str
    argument: str
    counted: "Plural | None"  # the message that # stands for the count of
    selector: str = ""  # of the branch that is open
    braces: int = 0  # those of placeholders, which are open now
    selectors: dict[str, int] = field(default_factory=dict)
    bodies: dict[str, Span] = field(default_factory=dict)
    counts: dict[str, list[int]] = field(default_factory=dict)
    first_count: Span | None = None  # of the branch `other`

    def body(self, selector: str, text: str) -> str:
        return text[slice(*self.bodies[selector])] if selector in self.bodies else ""

    def open_branch(self, found: re.Match[str]) -> None:
        self.selector = found["selector"]
        self.selectors[self.selector], self.bodies[self.selector] = found.start("selector"), (found.end(), found.end())

    def add_count(self, span: Span) -> None:
        self.counts.setdefault(self.selector, []).append(span[0])
        self.first_count = self.first_count or (span if self.selector == "other" else None)


def message_end(text: str) -> int | None:
    """Where the first message in the text ends, if it has one that is whole."""
    inside: list[Plural] = []
    return next((mark.end for mark in _syntax(text, inside, []) if not inside), None)


def icu_syntax(text: str) -> Iterator[Mark]:
    """A message that is cut short keeps the syntax that it has."""
    return _syntax(text, [], [])


def plurals(text: str) -> list[Plural]:
    """The whole messages of the kind `plural`."""
    whole: list[Plural] = []
    list(_syntax(text, [], whole))
    return [message for message in whole if message.kind == "plural"]


def _syntax(text: str, inside: list[Plural], whole: list[Plural]) -> Iterator[Mark]:
    place = 0
    while sign := (_SIGN if inside else _HEAD).search(text, place):
        start, place = sign.span()
        if head := _HEAD.match(text, start):
            message = Plural(start, head["type"], head["name"], inside[-1].counted if inside else None)
            message.counted = message.counted if message.kind == "select" else message
            message.open_branch(head)
            inside.append(message)
            place = head.end()
            yield Mark(start, head[0], "block")
            continue
        message, counted = inside[-1], inside[-1].counted
        argument = None if message.braces else _ARGUMENT.match(text, start)
        if counted and not message.braces and (sign[0] == "#" or (argument and argument[1] == counted.argument)):
            place = argument.end() if argument else place
            counted.add_count((start, place))
            yield Mark(
                start,
                text[start:place],
                "number",
                reading="1" if counted.selector in ("one", "=1") else "",
                is_count=True,
            )
        elif sign[0] == "{" or (sign[0] == "}" and message.braces):
            message.braces += 1 if sign[0] == "{" else -1
        elif after := _AFTER_A_BRANCH.match(text, start):
            place, message.bodies[message.selector] = after.end(), (message.bodies[message.selector][0], start)
            if after["selector"]:
                message.open_branch(after)
            else:
                whole.append(inside.pop())
            yield Mark(start, after[0], "block")
        elif sign[0] != "#":
            yield Mark(start, sign[0], "word")  # quoted, and so no syntax
