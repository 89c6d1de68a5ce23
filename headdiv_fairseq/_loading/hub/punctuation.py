"""Typographic punctuation for vocabularies without it. OPUS-MT and NLLB learnt from text that Moses had made plain."""

import unicodedata
from functools import cache

from ..subwords import Codec
from ..vocabulary import Vocabulary


def with_plain_punctuation(codec: Codec, vocabulary: Vocabulary) -> Codec:
    """A codec of another class has its own way: bytes spell everything, and FSMT runs all of Moses."""
    return _PlainCodec(codec, vocabulary) if type(codec) is Codec else codec


class _PlainCodec(Codec):
    """Only what would be an unknown token changes, so all other text is read as transformers reads it."""

    def __init__(self, codec: Codec, vocabulary: Vocabulary) -> None:
        super().__init__((), codec.segment, "", moses=False, lowercase=False)
        self._vocabulary = vocabulary

    def tokenize(self, text: str) -> str:
        unknown = (each for each in set(text) if _is_typographic(each) and not self._knows(each))
        return text.translate({ord(each): _plain(each) for each in unknown if self._knows(_plain(each))})

    def _knows(self, text: str) -> bool:
        indices, unk = self._vocabulary.indices, self._vocabulary.unk
        return all(indices.get(piece, unk) != unk for piece in self.split(text))


def _is_typographic(character: str) -> bool:
    return not character.isascii() and unicodedata.category(character).startswith(("P", "Sk"))


@cache
def _plain(character: str) -> str:
    from sacremoses import MosesPunctNormalizer

    # Between letters, so that the spaces around a dash are not stripped.
    plain: str = MosesPunctNormalizer(pre_replace_unicode_punct=True).normalize(f"a{character}a")[1:-1]
    if plain != character:
        return plain
    name = unicodedata.name(character)
    if "QUOTATION MARK" in name:
        return "'" if "SINGLE" in name else '"'
    return "-" if unicodedata.category(character) == "Pd" else character
