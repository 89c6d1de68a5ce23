"""What a program fills in: {name}, %s, %1, $NAME and their kind."""

from collections.abc import Iterator
from itertools import chain

import regex as re

from ..._language.words import LETTER
from .base import Kind, Mark

_NAME_OF_WORDS = r"\w[\w.'-]{1,40}(?: [\w.'-]{1,40}){1,4}"
_WITH_FORMAT = r"\w{1,80} ?, ?\w{1,20}(?: ?,[^{}]{1,80})?"  # {day, date, d MMM}
_BRACES = re.compile(
    r"\{\{\{?[^{}]{0,200}\}\}\}?|\{%[^{}]{0,200}%\}|\$\{[^{}]{1,200}\}"
    rf"|[%#]?\{{ ?(?:[^{{}}\s]{{0,80}}|{_NAME_OF_WORDS}|{_WITH_FORMAT}) ?\}}"
)
_CONVERSION = (
    r"%(?:\d{1,2}\$|\(\w{1,80}\))?[-+0#']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?"
    r"(?:(?:hh?|ll?|[zjtL])?[sdiufeEgGxXc@]|<PRI\w{2,12}>|(?:ll?)?[aompr](?![A-Za-z]))"
)
# After a digit it is one only if the word ends there, unlike 100%ig.
_PRINTF = re.compile(rf"(?<!\d)(?:{_CONVERSION})|(?:{_CONVERSION})(?!{LETTER})|%%")
_VARIABLE = re.compile(
    rf"(?<!\d)%L?[1-9](?![.,]?\d)|%[A-Z][A-Z\d_]{{1,80}}%|(?<![A-Z$])\$[A-Za-z_]{LETTER}{{0,80}}(?:\$(?![\w{{]))?"
)
# i18next's $t(key), vue-i18n's @:key, Laravel's :name and an emoji's :name:.
_REFERENCE = re.compile(
    r"\$t(\((?:[^()]++|(?1)){1,300}\))"
    r"|@(?:\.\w{1,20})?:(?:\([\w.-]{1,200}\)|\{[^{}]{1,200}\}|[\w-]{1,80}(?:\.[\w-]{1,80}){0,10})"
    r"|(?<![^\s(\[\"'“‘„«>]):[A-Za-z_][A-Za-z\d_]{1,40}(?::(?![\w`])|(?![\w:]))"
)
_COUNT = re.compile(
    r"%.*[diuf>]|\W+(?:n|num|number|count|total|amount|\w+(?:_count|Count))\W+|\{\w*:[\d.,]*[df]\}|\{ ?\w+ ?, ?number.*"
)
_OVERRIDE = re.compile(r"\{\\(?:([ibus])([01])|[^{}]{1,200})\}")  # of ASS subtitles, as {\i1}
_BY_POSITION = re.compile(r"%(?!L?\d\Z|m\Z)[^$(%{]+|\{(?:[:!].*)?\}")


def references(text: str) -> Iterator[Mark]:
    for each in _REFERENCE.finditer(text) if ":" in text or "$t(" in text else ():
        kind: Kind = "number" if _COUNT.fullmatch(f"{each[0]} ") else "word"
        yield Mark(each.start(), each[0], kind, is_address=each[0][-1].isalnum())


def placeholders(text: str) -> Iterator[Mark]:
    for each in _OVERRIDE.finditer(text):
        kind: Kind = "point" if not each[1] else "open" if each[2] == "1" else "close"
        yield Mark(each.start(), each[0], kind, name=each[1] or "")
    for each in chain(_BRACES.finditer(text), _PRINTF.finditer(text), _VARIABLE.finditer(text)):
        yield Mark(
            each.start(),
            each[0],
            "number" if _COUNT.fullmatch(each[0]) else "word",
            is_filled_by_position=bool(_BY_POSITION.fullmatch(each[0])),
        )
