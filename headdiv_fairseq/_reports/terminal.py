"""What only a person at a terminal sees: progress bars and highlighted differences."""

import difflib
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from .._io.characters import printable

_STAND_OUT = "\x1b[1;33m{}\x1b[0m"
_MOST_COMPARED = 10
_MOST_WORDS_ALIGNED = 500  # aligning takes quadratic time


def progress_bar(unit: str, total: int | None = None, initial: int = 0, hidden: bool = False) -> Any:
    from tqdm import tqdm

    return tqdm(total=total, initial=initial, unit=f" {unit}", leave=False, disable=hidden or not sys.stderr.isatty())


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
    others = [text.split() for text in list(dict.fromkeys(texts))[:_MOST_COMPARED]]
    marked = []
    for words in (text.split() for text in texts):
        shared = set(range(len(words)))
        for other in others:
            if max(len(words), len(other)) > _MOST_WORDS_ALIGNED:
                known = set(other)
                shared &= {index for index, word in enumerate(words) if word in known}
                continue
            blocks = difflib.SequenceMatcher(None, words, other, autojunk=False).get_matching_blocks()
            shared &= {index for block in blocks for index in range(block.a, block.a + block.size)}
        marked.append([(word, index not in shared) for index, word in enumerate(words)])
    return marked


def highlight(texts: Sequence[str], stream: IO[str]) -> list[str]:
    if not stream.isatty():
        return list(texts)
    texts = list(map(printable, texts))  # a model's vocabulary may hold control characters
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return list(texts)
    return [
        " ".join(_STAND_OUT.format(word) if differs else word for word, differs in words)
        for words in differing_words(texts)
    ]
