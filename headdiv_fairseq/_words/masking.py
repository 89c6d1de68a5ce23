"""A sentence as the model sees it when its marks are protected. restoring.py puts them back.

A placeholder or an address is replaced by a stand-in, a word that models copy. Tags and emoji are
left out, so that they cannot change the wording.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from .marks import Mark
from .scripts import UNSPACED
from .sentences import Span

# One set for each attempt. News models copy codes and names; a model of a narrow field may know only loanwords.
# A number of two digits is read as a day of the month.
_STAND_INS = (
    {"word": "XY QZ KX ZK QX YZ XK ZQ", "number": "147 258 369 436 573 684"},
    {"word": "Tesla Kodak Volvo Nokia Sony Fiat", "number": "12 8 7 6 9"},
    {"word": "Clown Laptop Cowboy Graffiti Kimono Baseball", "number": "8 12 6 7 9"},
)
ATTEMPTS = len(_STAND_INS)

LETTER = rf"[^\W{UNSPACED}]"
_LETTERS = re.compile(f"{LETTER}*")
_GLUE = re.compile(rf"(?:{LETTER}|[-/:.,@#=])*")
_DEEPEST = 50  # pairs inside this many others are placed as single tags


@dataclass(frozen=True)
class Hidden:
    """What one stand-in replaces: marks that touch, such as {hour}:{minute}, with any letters that they touch."""

    text: str
    marks: list[Mark]
    stand_in: str
    start: int  # in the masked sentence

    def found_in(self, output: str) -> list[Span]:
        """A model may give a word an ending, or lose its capitals."""
        if self.stand_in.isdecimal():
            pattern = rf"(?<!\d)(?<!\d[.,]){self.stand_in}(?![.,]?\d)"
        else:
            pattern = rf"(?<!{LETTER})(?i:{self.stand_in})[a-z]{{0,3}}(?!{LETTER})"
        return [found.span() for found in re.finditer(pattern, output)]


@dataclass
class LeftOut:
    """A tag or an emoji, or a pair of tags with those between them."""

    mark: Mark
    start: int  # in the masked sentence
    end: int
    closing: Mark | None = None
    inner: list["LeftOut"] = field(default_factory=list)


class Masked:
    def __init__(self, source: str, marks: Sequence[Mark], attempt: int = 0) -> None:
        self.source, self.marks = source, marks
        self.text = ""
        self.hidden: list[Hidden] = []
        self.left_out: list[LeftOut] = []
        self._stand_ins = {kind: self._unused(words, kind) for kind, words in _STAND_INS[attempt].items()}
        self._pairs = {pair for pair, tags in Counter(mark.pair for mark in marks).items() if tags == 2} - {None}
        self._open: list[LeftOut] = []
        self._after_space = self._must_part = False  # what the next word needs to know
        end = 0
        for (start, stop), group in _groups(source, marks):
            self._append(source[end:start])
            if group[0].is_spoken:
                self._hide(source[start:stop], group)
            else:
                self._leave_out(group[0])
            end = stop
        self._append(source[end:])

    @property
    def has_words(self) -> bool:
        """Whether anything is left to translate."""
        return sum(map(str.isalpha, self.text)) > sum(map(str.isalpha, "".join(each.stand_in for each in self.hidden)))

    def lost(self, output: str) -> list[str]:
        """The marks whose stand-ins the model left out, repeated, or put in an order that no program could follow."""
        places = [(each.found_in(output), each.marks) for each in self.hidden]
        faulty = [marks for found, marks in places if len(found) != 1]
        ordered = [place for place in places if place[0] and any(mark.is_filled_by_position for mark in place[1])]
        if ordered != sorted(ordered, key=lambda place: place[0]):
            faulty += [marks for _, marks in ordered]
        return [mark.text for marks in faulty for mark in marks]

    def _append(self, text: str) -> None:
        if words := text.strip():
            is_spaced = text[0].isspace() or (self._after_space and words[0] not in ".,;:!?)")
            would_touch = self._must_part and _letters(self.text[-1:]) and _letters(words[0])
            self.text += (" " if self.text and (is_spaced or would_touch) else "") + words
            self._after_space = self._must_part = False
        self._after_space |= text[-1:].isspace()

    def _hide(self, text: str, marks: list[Mark]) -> None:
        word = next(self._stand_ins[marks[0].kind if text == marks[0].text else "word"])
        self._must_part = True
        self._append(word)
        self.hidden.append(Hidden(text, marks, word, len(self.text) - len(word)))

    def _leave_out(self, mark: Mark) -> None:
        # <b>H</b>ello is one word, but <a>Home</a><a>About</a> is two.
        follows_a_tag = mark.kind == "open" and self.source[mark.start - 1 : mark.start] == ">"
        follows_a_stand_in = self.hidden and self.text.endswith(self.hidden[-1].stand_in)
        if mark.kind == "point" or follows_a_tag or follows_a_stand_in:
            self._must_part = True
        if mark.kind == "close" and mark.pair in self._pairs:
            pair = self._open.pop()
            pair.closing, pair.end = mark, len(self.text)
            return
        node = LeftOut(mark, len(self.text), len(self.text))
        (self._open[-1].inner if self._open else self.left_out).append(node)
        if mark.pair in self._pairs and len(self._open) < _DEEPEST:
            self._open.append(node)
        else:
            self._pairs.discard(mark.pair)

    def _unused(self, words: str, kind: str) -> Iterator[str]:
        more = (f"X{number}" if kind == "word" else str(100 + number) for number in count(1))
        source = self.source.casefold()
        return (word for word in chain(words.split(), more) if word.casefold() not in source)


def _groups(source: str, marks: Sequence[Mark]) -> Iterator[tuple[Span, list[Mark]]]:
    """Each tag or emoji alone, and the marks of each stand-in with the text that it replaces."""
    index = end = 0
    while index < len(marks):
        group, start = [marks[index]], marks[index].start
        index += 1
        if group[0].is_spoken:
            while index < len(marks) and marks[index].is_spoken:
                if not _GLUE.fullmatch(source, group[-1].end, marks[index].start):
                    break
                group.append(marks[index])
                index += 1
            start -= _letters(source[end:start][::-1])
            following = source[group[-1].end : marks[index].start if index < len(marks) else None]
            end = group[-1].end + _letters(following)
        else:
            end = group[0].end
        yield (start, end), group


def _letters(text: str) -> int:
    found = _LETTERS.match(text)
    return found.end() if found else 0
