"""Web and mail addresses, mentions, hashtags and emoji."""

import re
from collections.abc import Iterator
from itertools import chain

from .base import LETTER, TAKEN, Mark

_URL = re.compile(rf"(?i)(?:(?:https?|ftp)://|(?<![a-z0-9.@])www\.)[^\s<>\\\"“”„«»\u3000-\u303f\uff00-\uffef{TAKEN}]+")
_EMAIL = re.compile(r"(?<![A-Za-z0-9À-ɏ_.%+-])[A-Za-z0-9À-ɏ_.%+-]+@[A-Za-z0-9À-ɏ-]+(?:\.[A-Za-z0-9À-ɏ-]+)+")
_OF_A_WORD = r"[\w\u0300-\u036f\u0900-\u0963\u0980-\u0dff\u0e31-\u0e4e\u200c]"  # \w lacks the vowel signs
# A name that starts in a script with spaces ends where one without them begins.
_NAME = rf"(?:[a-zA-Z\d_]{LETTER}*|{_OF_A_WORD}+)"
_MENTION = re.compile(rf"(?<!{LETTER})(?<![%@])@(?!\d+\b){_NAME}(?:[.@-]{LETTER}+)*")
# In Chinese a second # closes it.
_HASHTAG = re.compile(rf"(?<!{LETTER})(?<![&#%])#(?!\d+\b){_NAME}(?:#[a-zA-Z]{LETTER}*)*#?")
_EMPHASIS = re.compile(r"(?<![\w/*~])(?:\*{1,3}|_{1,3}|~~)(?=[^\s*_~])")
_MAYBE_EMOJI = re.compile(r"[©®\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001ffff]")  # spares the slow search


def addresses(text: str) -> Iterator[Mark]:
    opened = {each[0]: each.start() for each in reversed(list(_EMPHASIS.finditer(text)))}
    for each in _URL.finditer(text):
        closers = "".join(run for run, start in opened.items() if start < each.start())
        yield Mark(each.start(), _without_closing_punctuation(each[0], closers), "word", is_address=True)
    for each in chain(_EMAIL.finditer(text) if "@" in text else (), _MENTION.finditer(text), _HASHTAG.finditer(text)):
        yield Mark(each.start(), each[0], "word", is_address=True)


def emojis(text: str) -> Iterator[Mark]:
    if _MAYBE_EMOJI.search(text):
        import emoji

        yield from (Mark(each["match_start"], each["emoji"], "point") for each in emoji.emoji_list(text))


def _without_closing_punctuation(url: str, closers: str) -> str:
    """A bracket that the address itself opened stays."""
    end = len(url.rstrip(".,;:!?'’)]" + closers))
    unclosed = url.count("(", 0, end) - url.count(")", 0, end)
    return url[: end + min(max(unclosed, 0), len(url) - end - len(url[end:].lstrip(")")))]
