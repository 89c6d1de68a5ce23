"""A sentence as the model sees it when its marks are protected. restoring.py puts them back.

A placeholder or an address is replaced by a stand-in, a word that models copy. Tags and emoji are
left out, so that they cannot change the wording. An escaped letter or quote is shown as itself, and ½ as 1/2.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count

import regex as re

from .._language.tracing import Traced
from .._language.words import LETTER, Span
from .marks import Mark

# One set for each attempt. News models copy codes and names; a model of a narrow field may know only loanwords.
# A number of two digits is read as a day of the month.
_STAND_INS = (
    {"word": "XY QZ KX ZK QX YZ XK ZQ", "number": "147 258 369 436 573 684"},
    {"word": "Tesla Kodak Volvo Nokia Sony Fiat", "number": "12 8 7 6 9"},
    {"word": "Clown Laptop Cowboy Graffiti Kimono Baseball", "number": "8 12 6 7 9"},
)
ATTEMPTS = len(_STAND_INS)

_LETTERS = re.compile(f"{LETTER}*")
_GLUE = re.compile(rf"(?:{LETTER}|[-/:.,@#=])*")
_NUMBER = re.compile(r"(?<![\dX])(?<!\d[.,])\d+(?![.,]?\d)")  # X147 is another stand-in
_ENDING = re.compile("[a-z]{0,3}")
# Letters that touch a placeholder are a word of the sentence, unless they are one of these, or a part of a name.
_WORD = re.compile(r"[^\W\d_]{2,}")
_AFFIX = re.compile(
    r"st|nd|rd|th|es|px|pt|em|rem|dpi|fps|[kmc]m|[km]g|ml|ms|am|pm|[kMG]?Hz|[kKMGT]i?[bB](?:ps)?|[A-Z]{2,3}"
)
_PLACEHOLDER = re.compile(r"[$%#]?\{.*\}|%[\d$.l]*[sd@\d]|%\(.*|<.*>")
_DEEPEST = 50  # pairs inside this many others are placed as single tags


@dataclass(frozen=True)
class Hidden:
    """What one stand-in replaces: marks that touch, such as {hour}:{minute}, with any letters that they touch."""

    text: str
    marks: list[Mark]
    stand_in: str
    start: int  # in the masked sentence

    def found_in(self, output: str) -> list[Span]:
        if not self.stand_in.isalnum():
            return [each.span() for each in re.finditer(rf"(?<![\w/]){re.escape(self.stand_in)}(?![\w/])", output)]
        return _places(output).get(self.stand_in.lower(), [])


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
        self.source, self.marks, self.attempt = source, marks, attempt
        self.hidden: list[Hidden] = []
        self.left_out: list[LeftOut] = []
        self.escaped: dict[int, str] = {}  # how the source spells the character at each of these places
        self.shortcut = next((mark for mark in marks if mark.kind == "shortcut"), None)
        self.added_spaces: list[int] = []  # those that part a mark from a word which touches it
        self._parts: list[str] = []
        self._origins: list[Span] = []  # of each part, in the source
        self._length = 0
        self._taken = set(re.findall(r"\d+", source))
        self._stand_ins = {kind: self._unused(words, kind) for kind, words in _STAND_INS[attempt].items()}
        self._uses_readings = not attempt
        self._pairs = {pair for pair, tags in Counter(mark.pair for mark in marks).items() if tags == 2} - {None}
        self._open: list[LeftOut] = []
        self._after_space = self._must_part = False  # what the next word needs to know
        end = 0
        for (start, stop), group in _groups(source, marks):
            self._append(source[end:start], (end, start))
            if group[0].is_spoken:
                self._hide(start, stop, group)
            elif group[0].kind not in ("character", "shortcut"):
                self._leave_out(group[0])
            elif group[0].reading:
                self._append(group[0].reading, (start, stop))
                self.escaped[self._length - 1] = group[0].text
            end = stop
        self._append(source[end:], (end, len(source)))
        self.text = "".join(self._parts)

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

    def without_stand_ins(self, output: str) -> str:
        """For comparing outputs: a stand-in that is lost or repeated is mended later, and then makes no difference."""
        edges = sorted(edge for each in self.hidden for span in each.found_in(output) for edge in span)
        starts, ends = [0, *edges[1::2]], [*edges[::2], len(output)]
        return " ".join(output[start:end] for start, end in zip(starts, ends, strict=True))

    def revealed(self, word: str) -> str:
        """A word of the masked sentence or of its translation, with the marks that its stand-ins hide."""
        for each in self.hidden:
            for start, end in each.found_in(word)[:1]:
                word = word[:start] + each.text + word[end:]
        return word

    def as_source(self) -> Traced:
        """The masked sentence, edited back into the source."""
        edits, place, done = [], 0, 0
        for part, (start, end) in zip(self._parts, self._origins, strict=True):
            words = part.removeprefix(" ")
            first, place = place + len(part) - len(words), place + len(part)
            edits.append((place - len(part), first, self.source[done:start]))
            if words != self.source[start:end]:
                edits.append((first, place, self.source[start:end]))
            done = end
        return Traced(self.text).edited([*edits, (place, place, self.source[done:])])

    def _append(self, text: str, origin: Span) -> None:
        if words := text.strip():
            raw = self.source[slice(*origin)]
            self._origins.append((origin[1] - len(raw.lstrip()), origin[0] + len(raw.rstrip())))
            is_spaced = text[0].isspace() or (self._after_space and words[0] not in ".,;:!?)")
            would_touch = self._must_part and self._parts and _letters(self._parts[-1][-1]) and _letters(words[0])
            self.added_spaces += [self._length] if would_touch and not is_spaced else []
            self._parts.append(" " * bool(self._parts and (is_spaced or would_touch)) + words)
            self._length += len(self._parts[-1])
            self._after_space = self._must_part = False
        self._after_space |= text[-1:].isspace()

    def _hide(self, start: int, stop: int, marks: list[Mark]) -> None:
        text = self.source[start:stop]
        if not (word := (self._uses_readings or marks[0].is_count) and self._reading(start, stop, marks)):
            rest = text.replace(marks[0].text, "", 1)
            word = next(self._stand_ins[marks[0].kind if not rest or rest.isdecimal() else "word"])
        self._taken.add(word)
        self._must_part = True
        self._append(word, (start, stop))
        self._must_part = True
        self.hidden.append(Hidden(text, marks, word, self._length - len(word)))

    def _reading(self, start: int, stop: int, marks: list[Mark]) -> str:
        """A stand-in with the marks' own meaning, if the sentence does not have it elsewhere.

        The singular branch of a plural needs a 1, or its translation is a plural too.
        """
        if not all(mark.reading or mark.is_raised for mark in marks):
            return ""
        word = self.source[start:stop]
        for mark in marks:
            word = word.replace(mark.text, mark.reading, 1)
        is_free = word not in self._taken and re.fullmatch(rf"\d|(?:{LETTER}|[ /-]){{2,40}}", word)
        others = f"{self.source[:start]} {self.source[stop:]}"
        return word if is_free and not Hidden("", marks, word, 0).found_in(others) else ""

    def _leave_out(self, mark: Mark) -> None:
        # <b>H</b>ello is one word, but <a>Home</a><a>About</a> is two.
        follows_a_tag = mark.kind == "open" and self.source[mark.start - 1 : mark.start] == ">"
        if mark.kind == "point" or follows_a_tag:
            self._must_part = True
        if mark.kind == "close" and mark.pair in self._pairs:
            pair = self._open.pop()
            pair.closing, pair.end = mark, self._length
            return
        node = LeftOut(mark, self._length, self._length)
        (self._open[-1].inner if self._open else self.left_out).append(node)
        if mark.pair in self._pairs and len(self._open) < _DEEPEST:
            self._open.append(node)
        else:
            self._pairs.discard(mark.pair)

    def _unused(self, words: str, kind: str) -> Iterator[str]:
        source, listed = self.source.casefold(), words.split()
        numbers = (str(number) for number in count(1 if kind == "word" else 101))
        more = ("X" * (kind == "word") + each for each in numbers if each not in self._taken and each not in listed)
        return chain((word for word in listed if word.casefold() not in source and word not in self._taken), more)


@lru_cache(maxsize=64)
def _places(output: str) -> dict[str, list[Span]]:
    """Where each possible stand-in stands. A model may give a word an ending, or lose its capitals."""
    places = defaultdict(list)
    for number in _NUMBER.finditer(output):
        places[number[0]].append(number.span())
    for word in _LETTERS.finditer(output):
        for length in range(max(len(word[0]) - 3, 2), len(word[0]) + 1):
            if not word[0][:length].isdecimal() and _ENDING.fullmatch(word[0], length):
                places[word[0][:length].lower()].append(word.span())
    return places


def _groups(source: str, marks: Sequence[Mark]) -> Iterator[tuple[Span, list[Mark]]]:
    """Each tag or emoji alone, and the marks of each stand-in with the text that it replaces."""
    index = end = 0
    while index < len(marks):
        group, start = [marks[index]], marks[index].start
        index += 1
        if group[0].is_spoken:
            while index < len(marks) and marks[index].is_spoken:
                between = source[group[-1].end : marks[index].start]
                if not _GLUE.fullmatch(between) or _is_a_word(between, group[-1]):
                    break
                group.append(marks[index])
                index += 1
            before = source[start - _letters(source[end:start][::-1]) : start]
            after = source[group[-1].end : marks[index].start if index < len(marks) else None]
            after = after[: _letters(after)]
            start -= 0 if _is_a_word(before, group[0]) else len(before)
            end = group[-1].end + (0 if _is_a_word(after, group[-1]) else len(after))
        else:
            end = group[0].end
        yield (start, end), group


def _is_a_word(letters: str, touched: Mark) -> bool:
    return bool(_WORD.fullmatch(letters) and not _AFFIX.fullmatch(letters) and _PLACEHOLDER.fullmatch(touched.text))


def _letters(text: str) -> int:
    found = _LETTERS.match(text)
    return found.end() if found else 0
