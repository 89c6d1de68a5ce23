"""Hard-wrapped text, whose lines end where the margin is and not where a sentence does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from .._language.scripts import CHINESE_OR_JAPANESE, WIDE_PUNCTUATION
from .lines import MAX_LINE_CHARACTERS, Line

_WIDTHS = range(30, 161)
_FULL = 0.8  # of the width, with the next line's first word
_RUNNING_ON = 0.2  # share of the lines; in German many go on with a capital, and are not counted
_ENDED = re.compile(r"""[.!?…:]["'”’“»«)]*\Z""")
_NEEDS_NO_SPACE = re.compile(rf"[{CHINESE_OR_JAPANESE}{WIDE_PUNCTUATION}]\n[{CHINESE_OR_JAPANESE}]|[^\W\d]-\n\w")


def first_wrapped(lines: Sequence[Line]) -> int | None:
    """The number of the first line that runs on, if many do. A lower-cased corpus only seems to."""
    texts = [line.text for line in lines if line.text]
    if not any(text[0].isupper() for text in texts) or not any(map(_ENDED.search, texts)):
        return None
    width = sorted(map(len, texts))[len(texts) * 9 // 10]  # a long address may stick out
    running = [
        line.number
        for line, following in pairwise(lines)
        if following.text[:1].islower()
        and not _ENDED.search(line.text)
        and len(line.text) + len(following.text.split()[0]) >= _FULL * width
    ]
    return running[0] if width in _WIDTHS and len(running) >= _RUNNING_ON * len(texts) else None


def paragraphs(lines: Iterable[Line | None]) -> Iterator[Line | None]:
    """One record for the lines between blank ones, numbered from 1. None, a pause in the input, is passed on."""
    number, size, parts = 0, 0, list[str]()

    def whole() -> Line:
        return Line(number, "".join(parts)[:MAX_LINE_CHARACTERS], "too_long" if size > MAX_LINE_CHARACTERS else None)

    for line in lines:
        if line is None:
            yield None
        elif line.text:
            number += not parts
            is_spaced = parts and not _NEEDS_NO_SPACE.search(f"{parts[-1][-2:]}\n{line.text[0]}")
            if size <= MAX_LINE_CHARACTERS:
                parts.append(" " + line.text if is_spaced else line.text)
                size += len(parts[-1]) + bool(line.fault)
        elif parts:
            yield whole()
            size, parts = 0, []
    if parts:
        yield whole()
