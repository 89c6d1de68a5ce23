"""Which values of a catalogue are for people to read, and which are for a program or for its translators."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..._markup.syntax.base import Mark

Path = Sequence[str | int]

_NAME = re.compile(
    r"#\w+|\S*(?:\w[_/.]\w|[a-z][A-Z]|\d)\S*|[a-z]{2}-[A-Z]{2}|true|false|null"
    r"|:[\w.]+|[.~]{0,2}/\S*|\w+/|[._]\w+|--?[a-z][\w-]*|\w+:\w\S*"  # symbols, paths, flags and mailto:
)
_ZONES = "Africa|America|Antarctica|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific"
_WORD = r"[A-Za-z][a-z]*"
# Yes/No, on/off, 30-day and 2nd, unlike Europe/Berlin, text/plain and v2.
_WORDS = re.compile(
    rf"(?:(?!(?:{_ZONES})/)[A-Z][a-z]*(?:/{_WORD})+|[a-z]{{2,3}}/[a-z]{{2,3}}|\d+(?:-{_WORD})+|\d+(?:st|nd|rd|th))[.:?!]*"
)
# $schema, ARB's @title, and notes for translators.
_KEY_OF_DATA = re.compile(
    r"@@?[\w.-]+|\$[A-Za-z_]\w*|//.*|_+(?:comment|note|context)\w*|_.*\.comment|(?:developer|translator)_?(?:comment|note)s?",
    re.I,
)
_KEY_OF_A_SETTING = re.compile(
    "(?:.*[_-])?(?:align|alignment|class|color|colour|format|icon|id|key|layout|lang|locale|position|role|size|slug|"
    "style|target|template|theme|type|variant)|.*_mode"
)
_KEYS_OF_A_CLASS = ("category", "intent", "label", "sentiment", "split", "status", "tag")  # in a list of records
_STRFTIME = re.compile(r"%[-_0^]?[A-Za-z]")
_DATE_FIELD = r"(?:y+|Y+|M+|L+|d+|D+o?|E+|H+|h+|m+|s+|S+|a|A|z+|Z+|Q+)"
_DATE_PATTERN = re.compile(
    rf"(?=.*(?:yy|YY|MM|dd|DD|HH|mm))(?:{_DATE_FIELD}(?![A-Za-z])|'[^']*'|\[[^\]]*\]|[\s,./:-])+"
)
# $1 is a price in other text, and a bar parts the plural forms of vue-i18n and Laravel.
_REFERENCE = re.compile(
    r"(?P<word>\$[1-9](?!\d|[.,]\d))|\|(?<!\|\|)(?!\|)(?: ?(?:\{\d+\}|\[\d+, ?[\d*]+\]))?"
    r"|\A(?:\{\d+\}|\[\d+, ?[\d*]+\])(?=.*\|)"
)


def is_prose(path: Path, value: str) -> bool:
    """Unlike icon.png, user_id, %d.%m.%Y and the `left` of `align: left`."""
    keys = list(map(str, path))
    if any(map(_KEY_OF_DATA.fullmatch, keys)) or _is_a_date_pattern(keys, value):
        return False
    is_a_class = len(path) > 1 and isinstance(path[-2], int) and keys[-1] in _KEYS_OF_A_CLASS
    is_a_class = is_a_class or keys[-3:-1] == ["date", "order"]  # of Rails
    is_a_setting = is_a_class or bool(keys and _KEY_OF_A_SETTING.fullmatch(keys[-1]))
    if is_a_setting and re.fullmatch("[a-z-]+", value) and value not in keys[-1]:
        return False
    is_name = value.isascii() and len(value) < 500 and _NAME.fullmatch(value)
    return not is_name or bool(_WORDS.fullmatch(value))


def matches(path: Path, patterns: Sequence[str]) -> bool:
    """Whether a pattern fits any run of its keys, as `title`, `menu.*` and `*_label` may."""
    keys = list(map(str, path)) if patterns else []
    runs = [".".join(keys[start:end]) for start in range(len(keys)) for end in range(start + 1, len(keys) + 1)]
    return any(fnmatchcase(run, pattern) for pattern in patterns for run in runs)


def references(value: str) -> list[Mark]:
    """The marks that only a catalogue has."""
    has_inner_bar = bool(
        re.search(r"\{[^{}]*\||\[\[[^\]]*\|", value)
    )  # the bar is part of a placeholder or a wiki's link
    marks = [Mark(each.start(), each[0], "word" if each["word"] else "block") for each in _REFERENCE.finditer(value)]
    marks = [mark for mark in marks if mark.kind == "word" or not has_inner_bar]
    if re.search("%[-_0^]?[ABHIMYb]", value):
        marks += [Mark(each.start(), each[0], "word") for each in _STRFTIME.finditer(value)]
    return marks


def _is_a_date_pattern(keys: list[str], value: str) -> bool:
    if len(value) > 80:
        return False
    fields = _STRFTIME.findall(value)
    is_strftime = len(fields) > 1 and not all(field[-1] in "sdif" for field in fields)
    has_few_words = "formats" in keys or len(re.findall(r"[^\W\d]+", _STRFTIME.sub("", value))) <= 1
    return (is_strftime and has_few_words) or bool(_DATE_PATTERN.fullmatch(value))
