"""Raised and lowered digits, fractions, ™ and a menu's shortcut letter, all of which tokenizers flatten or lose."""

import unicodedata
from collections.abc import Iterator

import regex

from .base import Mark

_RAISED = regex.compile(r"[²³¹⁰-₎]+|(?<=\w)[™®℠]")
_FRACTION = regex.compile(r"[¼-¾⅐-⅞]")
# R&D has none, and neither has user_id.
_SHORTCUT = regex.compile(
    r"(?<![^\s(])(?:&amp;|&|_)(?=\p{L})|(?<=\p{L})(?:&amp;|&)(?=\p{Ll})|(?<=\b\p{Lu}\p{Ll}*)_(?=\p{Ll})"
)
_LABEL = regex.compile(r"(?:&amp;|[&_])?\p{Lu}(?:[^.!?]|\.\.\.)*")
_LONGEST_LABEL = 60  # characters


def raised(text: str) -> Iterator[Mark]:
    """Each with the plain spelling that a model is shown in its place."""
    if text.isascii():
        return
    for each in _RAISED.finditer(text):
        reading = "" if each[0] in "™®℠" else unicodedata.normalize("NFKC", each[0]).replace("−", "-")
        yield Mark(each.start(), each[0], "number" if reading else "word", reading=reading, is_raised=True)
    for each in _FRACTION.finditer(text):
        space = " " * text[each.start() - 1 : each.start()].isdecimal()
        reading = space + unicodedata.normalize("NFKC", each[0]).replace("⁄", "/")
        yield Mark(each.start(), each[0], "number", reading=reading)


def shortcut(text: str) -> Iterator[Mark]:
    """The & or _ of a short label that has only one."""
    if len(text) <= _LONGEST_LABEL and text.count("&") + text.count("_") == 1 and _LABEL.fullmatch(text):
        found = _SHORTCUT.search(text)
        if found and not regex.match(r"&\w+;", text[found.end() - 1 :]):
            yield Mark(found.start(), found[0], "shortcut")
