"""Split a line into what a model can translate one at a time, and join the translations again."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .._markup.marks import Mark
from .scripts import CHINESE_OR_JAPANESE, WIDE_PUNCTUATION

Span = tuple[int, int]

_CHINESE_OR_JAPANESE = re.compile(f"[{CHINESE_OR_JAPANESE}{WIDE_PUNCTUATION}]")
_PUNCTUATION = ".,;:!?\"'()[]„“”‚‘’«»，。！？、"
_LIST_NUMBER = re.compile(r"\W*(?:\d{1,3}|[A-Za-z]|[IVX]{1,5})?\W*")
# The library cuts nowhere between two quotes or brackets, and takes apostrophes, inches and smileys for those.
_QUOTES = "`\"'‘’‚“”„«»‹›"
_UNSHOWN = re.compile(rf"(?<=[^\W\d])(['’])(?=[^\W\d])|[{_QUOTES}]|(?<![^\s])[:;]-?[()]")
_OPENING = re.compile(rf"(?:(?<=\s)[{_QUOTES}]+|(?<=\s)[«‹]\s|(?<=[。！？”])[“‘]+)\Z")
_GERMAN_ORDINAL = re.compile(
    r"(?i)\b(?:[ai]m|ans|ins|vom|zu[mr]|beim|d(?:e[mnrs]|ie|as)|(?:[dkms]?ein|ihr|unser|eue?r|jed|dies)(?:e[mnrs]?)?)"
    r"\s(?:\d{1,3}\.,?\s(?:(?:und|bis|oder)\s)?)+\Z"
)
_PAUSES = tuple(map(re.compile, (r"[.!?]\W?\s|[。！？]", r"[;:]\s|[；：]|\s[–—-]\s", r",\s|[，、]", r"\s", r".")))
_THREE_LETTER_CODES = {
    "arb": "ar", "bul": "bg", "cat": "ca", "dan": "da", "deu": "de", "ell": "el", "eng": "en", "fin": "fi",
    "fra": "fr", "hin": "hi", "hye": "hy", "ita": "it", "jpn": "ja", "nld": "nl", "pol": "pl", "por": "pt",
    "rus": "ru", "slk": "sk", "spa": "es", "ukr": "uk", "zho": "zh",
}  # fmt: skip


def plain_language(code: str | None) -> str:
    """de for de, de_DE and deu_Latn."""
    name = re.split("[-_]", (code or "en").lower())[0]
    return _THREE_LETTER_CODES.get(name, name)


def sentence_cuts(text: str, language: str | None, marks: Sequence[Mark] = ()) -> list[int]:
    """Where each sentence but the first begins. No cut falls inside a mark."""
    import sentencex

    (shown, place), language = _as_prose(text, marks), plain_language(language)
    cuts, start = [], 0
    for sentence in sentencex.get_sentence_boundaries(language, shown):
        cut = sentence["start_index"]
        is_ordinal = language == "de" and _GERMAN_ORDINAL.search(shown, max(cut - 40, 0), cut)
        if cut > start and _is_a_break(shown, start, cut) and not is_ordinal and not _is_reported(text, place[cut]):
            cuts.append(place[cut])
            start = cut
    return _around_marks(text, cuts, marks)


def block_cuts(marks: Sequence[Mark]) -> list[int]:
    """No sentence runs across a tag such as <p> or <td>."""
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


def spans_between(text: str, cuts: Sequence[int]) -> Iterator[Span]:
    """The parts that are not blank, without their outer white space."""
    for start, end in pairwise(sorted({0, *cuts, len(text)})):
        part = text[start:end]
        if part.strip():
            yield end - len(part.lstrip()), start + len(part.rstrip())


def join_sentences(sentences: Sequence[str], gaps: Sequence[str | None]) -> str:
    """gaps: what stood between each two in the source, or None for what their own script uses."""
    joined = list(sentences[:1])
    for (before, after), gap in zip(pairwise(sentences), gaps, strict=True):
        if gap is None:
            gap = "" if not (before and after) or _CHINESE_OR_JAPANESE.search(before[-2:]) else " "
        joined += [gap, after]
    return "".join(joined)


def has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))


def bare_word(word: str) -> str:
    """Without the punctuation around it, unless that is all."""
    return word.strip(_PUNCTUATION) or word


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
        silent = "" if mark.kind in ("open", "close", "character") else " "
        yield mark.start, mark.end, "Name" if mark.is_spoken else mark.reading.strip(_QUOTES) or silent
        end = mark.end


def _is_reported(text: str, cut: int) -> bool:
    """Whether the sentence goes on after its quotation, as in: "Why?" she asked."""
    has_closed = text[max(cut - 2, 0) : cut].rstrip().endswith(tuple(_QUOTES))
    return has_closed and (text[cut : cut + 1].islower() or text[cut : cut + 1] in ",，")


def _is_a_break(text: str, start: int, cut: int) -> bool:
    """The library also cuts in System.Console, after the 1. of a list, and between 「…。」 and its と."""
    if cut >= len(text) or text[cut - 1] == "." or text.startswith(("」と", "』と", "」って"), cut - 1):
        return False
    return cut - start > 20 or not _LIST_NUMBER.fullmatch(text, start, cut)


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
