"""Hard-wrapped text, whose lines end where the margin is and not where a sentence does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from .._language.scripts import CHINESE_OR_JAPANESE, WIDE_PUNCTUATION
from .._markup.syntax.icu import message_end
from .lines import MAX_LINE_CHARACTERS, Fault, Line

_WIDTHS = range(30, 161)
_FULL = 0.85  # of the width, with the next line's first word
_FULL_FOR_EACH_OTHER = 5  # lines that reach the margin, for each that no wrapping explains
_LOWER_CASE_SHARE = 0.3  # of the lines after those; in German many go on with a capital
_LONGEST_SENTENCE = 8  # lines, on average
_JUDGED_TOGETHER, _LONGEST_MESSAGE = 200, 100  # lines
_ENDED = regex.compile(r"""(?<!\b\p{Lu}\p{Ll}{0,2}(?=\.))[.!?…:]["'”’“»«)*_]*\Z""")  # unlike Dr.
_ABBREVIATION = regex.compile(r"(?:\.\w+|\b(?:etc|vs|ca|cf|bzw|usw))\.\Z")
_SENTENCE_END = regex.compile(r"[.!?]\W*(?: |\Z)")
_ITEM = regex.compile(r"(?:[-*+•>|]|#+|\d{1,3}[.)]) ")
_MESSAGE = regex.compile(r"\{ ?[\w.]+ ?, ?(?:plural|select)")
_NEEDS_NO_SPACE = regex.compile(rf"[{CHINESE_OR_JAPANESE}{WIDE_PUNCTUATION}]\n[{CHINESE_OR_JAPANESE}]|[^\W\d]-\n\w")


def running_on(lines: Iterable[Line | None], wraps: bool, messages: bool) -> Iterator[Line | None]:
    """The same lines and pauses, with `runs_on` set inside hard-wrapped sentences and inside ICU messages."""
    some: list[Line] = []

    def judged() -> Iterator[Line]:
        texts = ["" if line.fault or line.is_of_test_set else line.text for line in some]
        running = {*(_wrapped(texts) if wraps else ()), *(_in_messages(texts) if messages else ())}
        yield from (replace(line, runs_on=True) if at in running else line for at, line in enumerate(some))
        some.clear()

    for line in lines:
        some += [line] if line else []
        is_enough = len(some) >= _JUDGED_TOGETHER * (1 if line and (not line.text or _ENDED.search(line.text)) else 2)
        if line is None or line.fault or is_enough:
            yield from judged()
        if line is None:
            yield None
    yield from judged()


def gap_at_wrap(line: str, following: str) -> str:
    """What stands for a line break inside a sentence."""
    return "" if _NEEDS_NO_SPACE.search(f"{line[-2:]}\n{following[:1]}") else " "


def paragraphs(lines: Iterable[Line | None]) -> Iterator[Line | None]:
    """One record for the lines between blank ones, numbered from 1. None, a pause in the input, is passed on."""
    number, size, parts = 0, 0, list[str]()

    def whole() -> Line:
        fault: Fault | None = "too_long" if size > MAX_LINE_CHARACTERS else None
        return Line(number, "".join(parts)[:MAX_LINE_CHARACTERS], fault, location=f"paragraph {number}")

    for line in lines:
        if line is None:
            yield None
        elif line.text:
            number += not parts
            if size <= MAX_LINE_CHARACTERS:
                parts.append(gap_at_wrap(parts[-1], line.text) + line.text if parts else line.text)
                size += len(parts[-1]) + bool(line.fault)
        elif parts:
            yield whole()
            size, parts = 0, []
    if parts:
        yield whole()


def _wrapped(texts: Sequence[str]) -> list[int]:
    """The lines that run on, if these are clearly prose that a margin has cut. A corpus of fragments is not."""
    unended, against = [], 0
    for at, (text, following) in enumerate(pairwise(texts)):
        if not text or not following or _ITEM.match(following) or text.startswith(("#", "|")):
            continue
        if not _ENDED.search(text[-20:]) or (following[0].islower() and _ABBREVIATION.search(text[-20:])):
            unended.append(at)
        elif following[0].islower() and text.endswith("."):
            against += 1  # prose goes on with a capital
    if not unended:
        return []
    width = sorted(len(texts[at]) for at in unended)[len(unended) * 9 // 10]  # a long address may stick out
    full = [at for at in unended if len(texts[at]) + 1 + len(texts[at + 1].split()[0]) > _FULL * width]
    headings = [at for at in {*unended} - {*full} if not (at and texts[at - 1]) and not texts[at + 1][0].islower()]
    against += len(unended) - len(full) - len(headings)
    filled = [text for text in texts if text]
    is_prose = (
        any(text.lstrip('"“„«#-* ')[:1].isupper() for text in filled)
        and _LONGEST_SENTENCE * sum(len(_SENTENCE_END.findall(text)) for text in filled) >= len(filled)
        and sum(texts[at + 1][0].islower() for at in full) >= _LOWER_CASE_SHARE * len(full)
    )
    fits = 10 * sum(len(text) > width + 5 for text in filled) <= len(filled)
    return full if width in _WIDTHS and is_prose and fits and len(full) >= _FULL_FOR_EACH_OTHER * against else []


def _in_messages(texts: Sequence[str]) -> Iterator[int]:
    for first, text in enumerate(texts):
        if found := _MESSAGE.search(text):
            own = "\n".join([text[found.start() :], *texts[first + 1 : first + _LONGEST_MESSAGE]]).partition("\n\n")[0]
            yield from range(first, first + own.count("\n", 0, message_end(own) or 0))


def unwrapped(text: str) -> str:
    return regex.sub(
        r"[ \t]*[\r\n][ \t\r\n]*",
        lambda found: gap_at_wrap(text[: found.start()][-2:], text[found.end() :][:1]),
        text,
    )
