"""What only a person at a terminal sees: progress bars, and the words that differ or are doubted."""

import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import IO, Any, Protocol

from .._language.characters import printable
from .._language.words import WORD, word_spans
from .._selection.translation import Doubt, described

DOUBTED = "[[{}]]"
_STAND_OUT = "\x1b[1;33m{}\x1b[0m"
_MOST_COMPARED = 10


class Doubted(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def doubts(self) -> tuple[Doubt, ...]: ...


def progress_bar(
    unit: str, total: int | None = None, initial: int = 0, hidden: bool = False, anywhere: bool = False
) -> Any:
    """anywhere: also in a notebook or a log, for a caller who asked for it."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # its thread would outlive the call

    is_shown = not hidden and (anywhere or sys.stderr.isatty())
    return Bar(total=total, initial=initial, unit=f" {unit}", leave=anywhere, disable=not is_shown)


def write_safely(output: IO[str], text: str) -> None:
    """A file gets the text as it is, but a terminal would obey its control characters."""
    output.write("\n".join(map(printable, re.split(r"\r\n?|\n", text))) if output.isatty() else text)


@contextmanager
def kept_warnings() -> Iterator[list[str]]:
    """Those that the terminal gets in this block, once each, for a page that should show them too."""
    kept: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.getMessage() not in kept:
            kept.append(record.getMessage())
        return True

    logger = logging.getLogger("headdiv_fairseq")
    logger.addFilter(keep)
    try:
        yield kept
    finally:
        logger.removeFilter(keep)


def differing_words(texts: Sequence[str]) -> list[list[tuple[str, bool]]]:
    """Each text's words, with whether some other text lacks that word in that place."""
    from rapidfuzz.distance import Indel

    others = [text.split() for text in list(dict.fromkeys(texts))[:_MOST_COMPARED]]
    marked = []
    for words in (text.split() for text in texts):
        shared = set(range(len(words)))
        for other in others:
            blocks = Indel.opcodes(words, other).as_matching_blocks()
            shared &= {index for block in blocks for index in range(block.a, block.a + block.size)}
        marked.append([(word, index not in shared) for index, word in enumerate(words)])
    return marked


def differing_spans(first: str, text: str) -> list[tuple[int, int]]:
    """Of the words that `first` lacks in that place. Punctuation and the characters of Chinese count one by one."""
    spans = word_spans(text)
    _, words = differing_words([" ".join(WORD.findall(each)) for each in (first, text)])
    return [span for span, (_, differs) in zip(spans, words, strict=True) if differs]


def highlight(texts: Sequence[str], stream: IO[str], shown: Sequence[str] | None = None) -> list[str]:
    """shown: the same words, with marks of their own."""
    if not stream.isatty():
        return list(shown or texts)
    lines = list(map(printable, shown or texts))  # a model's vocabulary may hold control characters
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return lines
    return [
        " ".join(
            _STAND_OUT.format(word) if differs else word for word, (_, differs) in zip(line.split(), words, strict=True)
        )
        for line, words in zip(lines, differing_words(list(map(printable, texts))), strict=True)
    ]


def with_doubts(translations: Sequence[Doubted], stream: IO[str]) -> list[str]:
    """`highlight`, with the doubted words in brackets and the doubts' messages after them, which needs no colour."""
    lines = highlight([each.text for each in translations], stream, list(map(_bracketed, translations)))
    kinds = (printable(described(each.doubts)) for each in translations)
    return [f"{line}  ({named})" if named else line for line, named in zip(lines, kinds, strict=True)]


def _bracketed(translation: Doubted) -> str:
    doubted = {at for each in translation.doubts for at in range(each.start or 0, each.end or 0)}
    parts = []
    for is_doubted, run in groupby(enumerate(translation.text), key=lambda pair: pair[0] in doubted):
        part = "".join(character for _, character in run)
        parts.append(
            part.replace(part.strip(), DOUBTED.format(part.strip()), 1) if is_doubted and part.strip() else part
        )
    return "".join(parts)
