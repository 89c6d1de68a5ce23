"""What a word is, for the whole package."""

import regex

from .pieces import UNKNOWN
from .scripts import UNSPACED

Span = tuple[int, int]

# For the `regex` library, which unlike `re` counts a combining vowel as part of its word.
LETTER = rf"[^\W{UNSPACED}]"
# A punctuation mark is a word of its own, and so is each character of a script without spaces.
WORD = regex.compile(rf"(?:{LETTER}+|{UNKNOWN})+|\S")
_NOT_A_LETTER = regex.compile(r"[\W_]+")
_PUNCTUATION = ".,;:!?\"'()[]„“”‚‘’«»，。！？、"


def word_spans(text: str) -> list[Span]:
    return [each.span() for each in WORD.finditer(text)]


def written_words(text: str) -> list[str]:
    """`WORD.findall`, which takes three times as long."""
    found = []
    for part in text.split(" "):
        if part.isascii() and part.isalpha():
            found.append(part)
        else:
            found += WORD.findall(part)
    return found


def words_of(text: str) -> list[str]:
    """Its words, case-folded."""
    return list(map(str.casefold, written_words(text)))


def gist_of(text: str) -> str:
    """A key that is equal for texts that differ only in case, spacing or punctuation."""
    return str(_NOT_A_LETTER.sub("", text.casefold()))


def has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))


def bare_word(word: str) -> str:
    """The word without the punctuation around it, unless that is all."""
    return word.strip(_PUNCTUATION) or word
