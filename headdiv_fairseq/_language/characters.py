"""What becomes of the characters that nobody can see."""

import re
import unicodedata

import regex

from .tracing import Traced

# The C0 and C1 controls that are not white space, and what XML forbids besides.
_CONTROLS = r"\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufffe\uffff"
_DIRECTION_MARKS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
# Soft hyphen, joiners of words, fillers and the like. Spelling needs U+200C, U+200D and the variation selectors.
_HINTS = r"\xad\u034f\u17b4\u17b5\u200b\u2060-\u2065\u206a-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a"
_TAGS = r"\U000e0000-\U000e007f"
_REGIONAL_FLAG = r"\U0001f3f4[\U000e0030-\U000e007a]{2,7}\U000e007f"  # such as Scotland's, which is spelt in tags
_ESCAPE_SEQUENCE = r"(?:\x1b\[|\x9b)[0-?]*[ -/]?[@-~]|\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[()][0-2AB]"

_INVISIBLE = re.compile(f"({_REGIONAL_FLAG})|{_ESCAPE_SEQUENCE}|[{_CONTROLS}{_DIRECTION_MARKS}{_HINTS}{_TAGS}]")
_UNPRINTABLE = re.compile(rf"[{_CONTROLS}{_DIRECTION_MARKS}\n-\r\x1c-\x1f\x85\u2028\u2029\ud800-\udfff]")
_CONTROL = re.compile(rf"{_ESCAPE_SEQUENCE}|[{_CONTROLS}\v\f\x1c-\x1f]")
_MANY_MARKS = re.compile(r"[^\w\x00-\x7f]{64}")
_SPACES = re.compile(r"[^\S\t]+")
_LETTER_WITH_ACCENTS = regex.compile(r"\X")


def clean(text: str) -> str:
    """Remove what is invisible, compose accents, and reduce every run of white space but tabs to one space."""
    return _SPACES.sub(" ", _composed(_INVISIBLE.sub(r"\1", text))).strip()


def traced_clean(text: str) -> Traced:
    """What `clean` gives, with the way there."""
    traced = Traced(text).sub(_INVISIBLE, lambda found: found[1] or "")
    if _composed(traced.text) != traced.text:
        traced = traced.sub(_LETTER_WITH_ACCENTS, lambda found: _composed(found[0]))
    return traced.sub(_SPACES, lambda _: " ").stripped()


def without_controls(text: str) -> Traced:
    """Without outer white space, and without what no file format takes. All else stays as a person typed it."""
    return Traced(text).sub(_CONTROL, lambda _: "").stripped()


def printable(text: str) -> str:
    """One line that is safe in a terminal, a page or an SVG, with any control character spelt out, as in \\x1b."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _composed(text: str) -> str:
    """NFC sorts a run of combining marks in quadratic time, so a run that no language has is taken in pieces."""
    if text.isascii():
        return text
    cuts = [found.end() for found in _MANY_MARKS.finditer(text)]
    pieces = (text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return "".join(unicodedata.normalize("NFC", piece) for piece in pieces)
