"""Where a text with marks can be cut, so that a model gets one sentence at a time. No cut falls inside a mark."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from .._language.sentences import sentence_starts
from .marks import Mark

# sentencex cuts nowhere between two quotes or brackets, and takes apostrophes, inches and smileys for those.
_QUOTES = "`\"'‘’‚“”„«»‹›"
_UNSHOWN = re.compile(rf"(?<=[^\W\d])(['’])(?=[^\W\d])|[{_QUOTES}]|(?<![^\s])[:;]-?[()]")
_OPENING = re.compile(rf"(?:(?<=\s)[{_QUOTES}]+|(?<=\s)[«‹]\s|(?<=[。！？”])[“‘]+)\Z")
_PAUSES = tuple(map(re.compile, (r"[.!?]\W?\s|[。！？]", r"[;:]\s|[；：]|\s[–—-]\s", r",\s|[，、]", r"\s", r".")))


def sentence_cuts(text: str, language: str | None, marks: Sequence[Mark] = ()) -> list[int]:
    """Where each sentence but the first begins."""
    prose, place = _as_prose(text, marks)
    cuts = (place[start] for start in sentence_starts(prose, language))
    return _around_marks(text, [cut for cut in cuts if not _is_reported(text, cut)], marks)


def block_cuts(marks: Sequence[Mark]) -> list[int]:
    """The edges of tags such as <p> and <td>, which no sentence runs across."""
    return [edge for mark in marks if mark.kind == "block" for edge in (mark.start, mark.end)]


def pause_cut(text: str, marks: Sequence[Mark] = ()) -> int | None:
    """Where to halve a sentence that is too long: at the strongest pause in its middle half, outside the marks."""
    low, middle, high = len(text) // 4, len(text) // 2, len(text) * 3 // 4
    inside = {place for mark in marks for place in range(mark.start + 1, mark.end)}
    for pause in _PAUSES:
        places = [found.end() for found in pause.finditer(text, low, high) if found.end() not in inside]
        if places:
            return min(places, key=lambda place: abs(place - middle))
    return None


def _as_prose(text: str, marks: Sequence[Mark]) -> tuple[str, Sequence[int]]:
    """The text as its reader would hear it, and each character's place in the original."""
    parts: list[str] = []
    place: list[int] = []
    end = 0
    for start, stop, heard in _heard(text, marks):
        parts += [text[end:start], heard]
        place += [*range(end, start), *[start] * len(heard)]
        end = stop
    return "".join([*parts, text[end:]]), [*place, *range(end, len(text) + 1)]


def _heard(text: str, marks: Sequence[Mark]) -> Iterator[tuple[int, int, str]]:
    end = 0
    for mark in (*marks, Mark(len(text), "", "close")):
        for each in _UNSHOWN.finditer(text, end, mark.start):
            yield *each.span(), "ʼ" if each[1] else ""  # inside a word, the letter that looks like an apostrophe
        silent = "" if mark.kind in ("open", "close", "character", "shortcut") else " "
        yield mark.start, mark.end, "Name" if mark.is_spoken else mark.reading.strip(_QUOTES) or silent
        end = mark.end


def _is_reported(text: str, cut: int) -> bool:
    """Whether the sentence goes on after a quotation or an aside, as in: "Why?" she asked."""
    has_closed = not set(_QUOTES).isdisjoint(text[max(cut - 3, 0) : cut].rstrip()[-2:])
    rest = text[cut : cut + 3]
    is_lower = rest.lstrip("-–— ")[:1].islower()
    return rest.startswith("|") or (rest[:1] in "-–—" and is_lower) or (has_closed and (is_lower or rest[:1] in ",，"))


def _around_marks(text: str, cuts: list[int], marks: Sequence[Mark]) -> list[int]:
    """Closing tags and emoji stay with the sentence before them, and opening tags and quotes go with the next."""
    starts, moved = [mark.start for mark in marks], []
    for cut in cuts:
        index = bisect_left(starts, cut)
        while index < len(marks) and marks[index].kind in ("close", "point") and _touch(text, cut, marks[index].start):
            cut, index = marks[index].end, index + 1
        while True:
            last = marks[index - 1] if index else Mark(0, "", "block")
            is_opening = last.kind == "open" or (last.kind == "character" and text[last.start - 1].isspace())
            if is_opening and _touch(text, last.end, cut):
                cut, index = last.start, index - 1
            elif quote := _OPENING.search(text, max(cut - 4, last.end), cut):
                cut = quote.start()
            else:
                break
        moved.append(cut)
    return moved


def _touch(text: str, end: int, start: int) -> bool:
    return start - end < 3 and not text[end:start].strip()
