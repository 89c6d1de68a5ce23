"""Where the sentences of plain prose begin, and how their translations are joined."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .codes import plain_language
from .scripts import CHINESE_OR_JAPANESE, WIDE_PUNCTUATION
from .words import Span

_CHINESE_OR_JAPANESE = re.compile(f"[{CHINESE_OR_JAPANESE}{WIDE_PUNCTUATION}]")
_LIST_NUMBER = re.compile(r"\W*(?:\d{1,3}|[A-Za-z]|[IVX]{1,5})?\W*")
_GERMAN_ORDINAL = re.compile(
    r"(?i)\b(?:[ai]m|ans|ins|vom|zu[mr]|beim|d(?:e[mnrs]|ie|as)|(?:[dkms]?ein|ihr|unser|eue?r|jed|dies)(?:e[mnrs]?)?)"
    r"\s(?:\d{1,3}\.,?\s(?:(?:und|bis|oder)\s)?)+\Z"
)
# sentencex ignores case, so it takes these everyday words for abbreviations such as Me., No. and Ill.
# A language without a list of its own gets the English one.
_NO_ABBREVIATIONS = "me no may miss ok OK art ill fed ark con"
_MORE_WORDS = {"de": "mich mag Art", "fr": "vol sec", "ro": "la ca va ia loc ore alta sens gen colo"}
_SHORT_TITLE = re.compile(r"\b[FMS]t\. \Z")
_LAST_WORD = re.compile(r"(?<![\w.])(\w{2,4})(?=\. (\w))")
# In German, sentencex starts no sentence with a digit. A short word with a capital may well be Abs. or Tel.
_DIGIT_AFTER_A_WORD = re.compile(r"(?<=[a-zäöüß]{3}\. )\d|(?<=[!?] )\d")


def sentence_starts(text: str, language: str | None) -> list[int]:
    """Where each sentence but the first begins."""
    import sentencex

    language = plain_language(language) or "en"
    words = f"{_NO_ABBREVIATIONS} {_MORE_WORDS.get(language, '')}".split()
    shown = _LAST_WORD.sub(
        lambda each: "word"[: len(each[1])] if each[1] in words and each[2].isupper() else each[1], text
    )
    if language == "de":
        shown = _DIGIT_AFTER_A_WORD.sub("Q", shown)
    starts = [0]
    for sentence in sentencex.get_sentence_boundaries(language, shown):
        cut = sentence["start_index"]
        is_ordinal = language == "de" and _GERMAN_ORDINAL.search(text, max(cut - 40, 0), cut)
        if cut > starts[-1] and _is_a_break(text, starts[-1], cut) and not is_ordinal:
            starts.append(cut)
    return starts[1:]


def spans_between(text: str, cuts: Sequence[int]) -> Iterator[Span]:
    """The parts that are not blank, without their outer white space."""
    for start, end in pairwise(sorted({0, *cuts, len(text)})):
        part = text[start:end]
        if part.strip():
            yield end - len(part.lstrip()), start + len(part.rstrip())


def gap_after(sentence: str) -> str:
    """What its script puts between it and the next sentence."""
    return "" if not sentence or _CHINESE_OR_JAPANESE.search(sentence[-2:]) else " "


def _is_a_break(text: str, start: int, cut: int) -> bool:
    """The library also cuts in System.Console, after Ft. and the 1. of a list, and between 「…。」 and its と."""
    if cut >= len(text) or text[cut - 1] == "." or text.startswith(("」と", "』と", "」って"), cut - 1):
        return False
    if _SHORT_TITLE.search(text, max(cut - 5, 0), cut):
        return False
    return cut - start > 20 or not _LIST_NUMBER.fullmatch(text, start, cut)
