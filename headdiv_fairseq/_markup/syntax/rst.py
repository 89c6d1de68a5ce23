"""reStructuredText's roles and links, as Sphinx's catalogues have them. A link's own text is translated."""

import re
from collections.abc import Iterator

from .base import Mark

_ROLE = r"(?<!\w):[\w:.+-]{1,40}:"
_WITH_TARGET = re.compile(
    rf"({_ROLE}`)[^`<]{{1,300}}?( <[^`<>]{{1,500}}>`)|(?<![\w`])(`)[^`<]{{1,300}}?( <[^`<>]{{1,500}}>`__?)"
)
_WHOLE = re.compile(
    rf"{_ROLE}`[^`]{{1,800}}`|(?<![\w`])`[^`\s][^`]{{0,300}}`__?(?!\w)|(?<![\w|])\|\w[\w.-]{{0,40}}\|_{{0,2}}(?![\w|])"
    r"|\[(?:#\w{0,40}|\d{1,3}|\*)\]_"
)


def roles(text: str) -> Iterator[Mark]:
    if "`" not in text and "|" not in text and "]_" not in text:
        return
    linked = set()
    for found in _WITH_TARGET.finditer(text):
        opening, closing = (1, 2) if found[1] else (3, 4)
        linked.add(found.start())
        yield Mark(found.start(opening), found[opening], "open", name="`")
        yield Mark(found.start(closing), found[closing], "close", name="`")
    yield from (Mark(found.start(), found[0], "word") for found in _WHOLE.finditer(text) if found.start() not in linked)
