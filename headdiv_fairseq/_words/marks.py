"""Find what must come through a translation unchanged: placeholders, tags, addresses and emoji."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

# A word or a number takes part in the sentence's grammar. The rest only have a place between its words.
Kind = Literal["word", "number", "open", "close", "point", "block"]

_BLOCK_TAGS = frozenset(
    "address article aside blockquote body button caption dd details div dl dt figcaption figure footer form h1 h2 h3 "
    "h4 h5 h6 head header hr html label legend li main nav ol option p pre section select summary table tbody td "
    "tfoot th thead title tr ul".split()
)
_VOID_TAGS = frozenset("br img input link meta wbr".split())
_INLINE_TAGS = frozenset("a abbr b cite code del em font i ins kbd mark q s small span strong sub sup u".split())

# Every repeat is bounded or starts at a boundary, so that a long line takes linear time.
_VALUE = r"""(?:"[^"]{0,2000}"|'[^']{0,2000}'|[^\s"'<>]{1,2000})"""
_ATTRIBUTES = rf"(?:\s[A-Za-z_:@][\w:.-]{{0,80}}(?:\s?=\s?{_VALUE})?){{0,40}}"
_TAG = re.compile(rf"<(/?)([A-Za-z][\w:.-]{{0,80}}|\d{{1,3}})({_ATTRIBUTES})\s?(/?)>|<![^<>]{{1,2000}}>")
_BRACES = re.compile(
    r"\{\{\{?[^{}]{0,200}\}\}\}?|\{%[^{}]{0,200}%\}|\$\{[^{}]{1,200}\}|[%#]?\{ ?[^{}\s]{0,80}(?:(?<=,) \w{1,20})? ?\}"
)
_PRINTF = re.compile(r"(?<!\d)%(?:\d{1,2}\$|\(\w{1,80}\))?[-+0#]?\d{0,3}(?:\.\d{1,2})?(?:hh?|ll?|z)?[sdiufeEgGxXc@]|%%")
_URL = re.compile(r"(?i)(?:(?:https?|ftp)://|(?<![a-z0-9.@])www\.)[^\s<>\"“”„«»\u3000-\u303f\uff00-\uffef]+")
_EMAIL = re.compile(r"(?<![A-Za-z0-9À-ɏ_.%+-])[A-Za-z0-9À-ɏ_.%+-]+@[A-Za-z0-9À-ɏ-]+(?:\.[A-Za-z0-9À-ɏ-]+)+")
_MAYBE_EMOJI = re.compile(r"[©®\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001ffff]")  # spares the slow search
_COUNT = re.compile(r"%.*[diuf]|\W+(?:n|num|number|count|total|amount|\w+(?:_count|Count))\W+|\{\w*:[\d.,]*[df]\}")
_BY_POSITION = re.compile(r"%[^$(%{]+|\{(?:[:!].*)?\}")


@dataclass(frozen=True)
class Mark:
    start: int
    text: str
    kind: Kind
    pair: int | None = None  # the same for a tag and its partner

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_spoken(self) -> bool:
        return self.kind in ("word", "number")

    @property
    def is_address(self) -> bool:
        """It has no closing character, so whatever touched it would become part of it."""
        return bool(_URL.fullmatch(self.text) or _EMAIL.fullmatch(self.text))

    @property
    def is_filled_by_position(self) -> bool:
        """A program would put the wrong values into two of these that had changed places."""
        return self.is_spoken and bool(_BY_POSITION.fullmatch(self.text))


def find_marks(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> list[Mark]:
    """In order, and apart: a mark inside another is part of it, and two that overlap are one."""
    matches = (each for pattern in patterns for each in pattern.finditer(text) if each[0])
    found = [Mark(each.start(), each[0], "number" if each[0].isdecimal() else "word") for each in matches]
    marks: list[Mark] = []
    for mark in sorted([*_built_in(text), *found], key=lambda each: (each.start, -each.end)):
        if not marks or marks[-1].end <= mark.start:
            marks.append(mark)
        elif marks[-1].end < mark.end:
            marks[-1] = Mark(marks[-1].start, text[marks[-1].start : mark.end], "word")
    return _with_pairs(marks)


def _built_in(text: str) -> Iterator[Mark]:
    for tag in _TAG.finditer(text):
        is_comparison = tag[3] and "=" not in tag[3] and text[tag.start() - 1 : tag.start()].isalnum()  # x<y and y>z
        if not is_comparison:
            yield Mark(tag.start(), tag[0], _tag_kind(tag))
    for each in (*_BRACES.finditer(text), *_PRINTF.finditer(text)):
        yield Mark(each.start(), each[0], "number" if _COUNT.fullmatch(each[0]) else "word")
    for each in _URL.finditer(text):
        yield Mark(each.start(), _without_closing_punctuation(each[0]), "word")
    for each in _EMAIL.finditer(text) if "@" in text else ():
        yield Mark(each.start(), each[0], "word")
    if _MAYBE_EMOJI.search(text):
        import emoji

        yield from (Mark(each["match_start"], each["emoji"], "point") for each in emoji.emoji_list(text))


def _tag_kind(tag: re.Match[str]) -> Kind:
    name = (tag[2] or "").lower()
    if name in _BLOCK_TAGS:
        return "block"
    if not name or name in _VOID_TAGS:
        return "point"
    if tag[4]:
        return "word"  # as XLIFF's <x id="1"/>, which holds the place of a value
    return "close" if tag[1] else "open"


def _tag_name(mark: Mark) -> str:
    return re.split(r"[\s>]", mark.text.lstrip("</"), maxsplit=1)[0].lower()


def _with_pairs(marks: list[Mark]) -> list[Mark]:
    """Pairs never cross. A lone tag that HTML does not know, such as <name>, is a placeholder."""
    real = _INLINE_TAGS | {_tag_name(mark) for mark in marks if mark.kind == "close"}
    waiting: list[int] = []
    for index, mark in enumerate(marks):
        if mark.kind == "open" and _tag_name(mark) not in real:
            marks[index] = replace(mark, kind="word")
        elif mark.kind == "open":
            waiting.append(index)
        elif mark.kind == "close" and waiting and _tag_name(marks[waiting[-1]]) == _tag_name(mark):
            partner = waiting.pop()
            marks[partner], marks[index] = replace(marks[partner], pair=partner), replace(mark, pair=partner)
    return marks


def _without_closing_punctuation(url: str) -> str:
    """A bracket that the address itself opened stays."""
    end = len(url.rstrip(".,;:!?'’)]"))
    while url[end : end + 1] == ")" and url.count("(", 0, end) > url.count(")", 0, end):
        end += 1
    return url[:end]
