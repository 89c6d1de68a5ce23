"""The Markdown that lies within one line, and slot annotations, which look like its links.

Markdown's parsers do not say where in a line each piece stood.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from .base import LETTER, Mark

_CODE = re.compile(rf"(?<![`\\])(?<!{LETTER})(`{{1,3}})(?!`).{{1,500}}?(?<!`)\1(?!`)")
_WHOLE_LINE = re.compile(r"(?:```|~~~)[\w+-]*|\[[^\[\]^]+\]: \S*[/.#]\S*")  # a fence, or a link's definition
_PREFIX = re.compile(r"(?:(?:#{1,6}(?! of\b)|>+|[-*+](?: \[[ xX]\])?|\[\^\w+\]:)\s)+")
_BAR = re.compile(r"(?<!\\)\|")
_LABEL = r"(?<!\\)(?P<open>!?\[)(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,500}"
_SLOT = re.compile(r"\[[^\[\]]{1,200}\](?:\((?!mailto:|tel:)[\w-]{1,80}(?::[^()/]{1,200})?\)|\{ ?\"[^{}]{1,500}\})")
_TARGET = r"""\((?:[^\s()]|\([^\s()]{0,200}\)){1,2000}(?: "[^"]{0,200}"| '[^']{0,200}')?\)"""
_LINK = re.compile(rf"(?<!{LETTER}){_LABEL}(?P<close>\](?:{_TARGET}|\[[\w -]{{0,80}}\]))")
_IMAGE = re.compile(rf"(?=!){_LABEL}(?P<close>\]{_TARGET})")  # also one inside a link
_AUTOLINK = re.compile(r"<(?:(?:https?|ftp|mailto):|[\w.+-]{1,80}@)[^\s<>]{1,2000}>")
_FOOTNOTE = re.compile(r"\[\^\w{1,80}\]")
_DUNDER = re.compile(rf"(?<!{LETTER})__[a-z\d][a-z\d_]{{0,80}}__(?!{LETTER})")  # more often a name than bold
_RUN = re.compile(r"\*+|_+|~+")
_IS_LETTER = re.compile(LETTER)


def code(text: str) -> Iterator[Mark]:
    if _WHOLE_LINE.fullmatch(text):
        yield Mark(0, text, "block")
    yield from (Mark(each.start(), each[0], "word") for each in _CODE.finditer(text))


def structure(text: str) -> Iterator[Mark]:
    """A link's text is translated. A slot, whose target is a bare name as in [Leipzig](city), is kept whole."""
    if prefix := _PREFIX.match(text):
        yield Mark(0, prefix[0].rstrip(), "block")
    if text.startswith("|") and text.endswith("|"):
        yield from (Mark(each.start(), "|", "block") for each in _BAR.finditer(text))
    for pattern in (_SLOT, _AUTOLINK, _DUNDER):
        yield from (Mark(each.start(), each[0], "word") for each in pattern.finditer(text))
    yield from (Mark(each.start(), each[0], "point") for each in _FOOTNOTE.finditer(text))
    for link in (*_LINK.finditer(text), *_IMAGE.finditer(text)) if "](" in text or "][" in text else ():
        yield Mark(link.start(), link["open"], "open", name="[")
        yield Mark(link.start("close"), link["close"], "close", name="[")


def emphasis(text: str) -> Iterator[Mark]:
    """Only runs that have a partner and stand at the edges of words, unlike those of 2*3*4 and file_name_here."""
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    for run in _RUN.finditer(text):
        signs, start = run[0], run.start()
        before, after = text[start - 1 : start], text[run.end() : run.end() + 1]
        if len(signs) > 3 or (signs[0] == "~" and len(signs) != 2):
            continue
        closes = before.strip() and (signs == "**" or not _IS_LETTER.match(after))
        # One run may close two, as in **very *good***.
        parts = [signs] if waiting[signs] or len(signs) < 3 else [signs[:1], signs[:2]]
        if closes and all(waiting[part] for part in parts):
            for part in sorted(parts, key=lambda part: -waiting[part][-1]):
                yield Mark(waiting[part].pop(), part, "open", name=part)
                yield Mark(start, part, "close", name=part)
                start += len(part)
        elif after.strip() and not _IS_LETTER.match(before):
            waiting[signs].append(start)
