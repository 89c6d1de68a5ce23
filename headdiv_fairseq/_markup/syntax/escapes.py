"""Characters that are spelt with a backslash or as an entity."""

import html
from collections.abc import Iterator

import regex as re

from ..._language.words import LETTER
from .base import Mark

_ESCAPE = re.compile(
    rf"(?<!{LETTER})[A-Z]:(?:\\{{1,2}}[\w$~-]+(?:\.\w+)*)+"  # C:\new has no line break
    r"|(?P<breaks>(?:\\[nrtN])+)"
    r"|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}"  # the two halves of one character
    r"|\\u(?P<code>[0-9a-fA-F]{4})"
    r"|\\(?P<sign>[!-/:-@\[-`{-~])"
    r"|(?P<entity>&(?:[A-Za-z][A-Za-z\d]{1,31}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});)"
)
# What a translation may well write otherwise, or not at all.
_SPELLING = re.compile(r"""[^\W\d_¼-¾²³¹]|[&'"‘’‚“”„«»–—….,:;!?¿¡-]""")
_INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u200f\u2060"
_RUNS_ON = re.compile(rf" ?({LETTER})")


def escapes(text: str) -> Iterator[Mark]:
    for each in _ESCAPE.finditer(text):
        start, meant = each.start(), _meant(each)
        if each["breaks"]:
            yield Mark(start, each[0], "point" if _is_wrapping(text, each) else "block")
        elif _SPELLING.fullmatch(meant) or (len(meant) == 1 and meant in _INVISIBLE):
            yield Mark(start, each[0], "character", reading=meant.strip(_INVISIBLE))
        else:
            yield Mark(start, each[0], "point" if meant.isspace() else "word")


def _meant(escape: re.Match[str]) -> str:
    if escape["entity"]:
        return html.unescape(escape[0])
    return chr(int(escape["code"], 16)) if escape["code"] else escape["sign"] or ""


def _is_wrapping(text: str, breaks: re.Match[str]) -> bool:
    """One line break inside a sentence, which must still be translated whole."""
    following = _RUNS_ON.match(text, breaks.end())
    has_ended = text[breaks.start() - 1 : breaks.start()] in ".!?:"
    return breaks[0] in (r"\n", r"\r\n", r"\N") and not has_ended and following is not None and following[1].islower()
