"""Cut a whole text into what is translated and what is copied, so that its layout comes through."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .._language.characters import clean
from .._language.sentences import Span, block_cuts, spans_between
from .._markup.marks import find_marks
from .._markup.masking import Masked

_LINE_BREAK = re.compile("[\n-\r\x1c-\x1e\x85\u2028\u2029]")
_SPACE_OR_CHARACTER = re.compile(r"\s+|\S")
_BREAK_TAG = "<!break>"  # a mark that has a place between words, and that the model does not see


@dataclass(frozen=True)
class Passage:
    before: str  # copied
    text: str  # one clean line; empty for what ends the whole text
    breaks: tuple[str, ...] = ()  # the white space that its break tags stand for

    def laid_out(self, translation: str) -> str:
        breaks = iter(self.breaks)
        return self.before + re.sub(f" ?{_BREAK_TAG} ?", lambda found: next(breaks, found[0]), translation)


def passages(text: str, is_html: bool = False) -> list[Passage]:
    """Plain text's lines, or HTML's blocks, in which a line break ends no sentence."""
    found, copied = [], 0
    lines = spans_between(text, [each.end() for each in _LINE_BREAK.finditer(text)])
    for start, end in _blocks(text) if is_html else lines:
        own, breaks = _with_break_tags(text[start:end]) if is_html else (text[start:end], ())
        if own := clean(own):
            found.append(Passage(text[copied:start], own, breaks))
            copied = end
    return [*found, Passage(text[copied:], "")]


def _flat(text: str) -> tuple[str, list[int]]:
    """With one space for each run of white space, as marks are found in; and each character's place in the text."""
    found = list(_SPACE_OR_CHARACTER.finditer(text))
    return "".join(each[0].strip() or " " for each in found), [*(each.start() for each in found), len(text)]


def _blocks(text: str) -> Iterator[Span]:
    flat, place = _flat(text)
    marks = find_marks(flat)
    copied = {mark.start for mark in marks if mark.kind == "block"}
    for start, end in spans_between(flat, block_cuts(marks)):
        if start not in copied and Masked(flat[start:end], find_marks(flat[start:end])).has_words:
            yield place[start], place[end]


def _with_break_tags(text: str) -> tuple[str, tuple[str, ...]]:
    flat, place = _flat(text)
    inside = {at for mark in find_marks(flat) for at in range(mark.start, mark.end)}
    breaks = {
        at: space
        for at in range(len(flat))
        if at not in inside and _LINE_BREAK.search(space := text[place[at] : place[at + 1]])
    }
    return "".join(f" {_BREAK_TAG} " if at in breaks else each for at, each in enumerate(flat)), tuple(breaks.values())
