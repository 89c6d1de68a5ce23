"""Text to a model's pieces and back: casing, Moses tokenising and subwords."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from .._language.pieces import CONTINUES, WORD_START, merge_pieces, word_numbers

_MANY_DOTS = re.compile(r"\.{200}")  # sacremoses takes quadratic time over one run of them
_MOSES_TOKEN = re.compile(r"(?<!\S)(&apos;\w*|\w+&apos;|&quot;|@-@)(?!\S)")


@dataclass(frozen=True)
class Segmenter:
    """A subword model."""

    split: Callable[[str], list[str]]
    word_starts: bool  # it marks the piece that starts a word, and not those that continue one


def uses_word_starts(symbols: Collection[str]) -> bool:
    """For a model without its subword model. A Chinese dictionary has few such symbols, but has the bare mark."""
    return WORD_START in symbols or sum(symbol.startswith(WORD_START) for symbol in symbols) > len(symbols) // 20


def uses_continuations(symbols: Collection[str]) -> bool:
    return sum(symbol.endswith(CONTINUES) for symbol in symbols) > len(symbols) // 20


def shows_moses(symbols: Collection[str]) -> bool:
    """Only Moses's tokeniser writes these."""
    return any(symbol.lstrip(WORD_START) in ("&apos;", "&apos;s", "&quot;", "@-@") for symbol in symbols)


class Codec:
    """One side of a model: raw text to pieces, and pieces to raw text."""

    def __init__(
        self, symbols: Collection[str], segment: Segmenter | None, language: str, moses: bool, lowercase: bool
    ) -> None:
        self.segment, self.lowercase = segment, lowercase
        self.word_starts = segment.word_starts if segment else uses_word_starts(symbols)
        self._moses = _Moses(language, symbols) if moses else None

    def tokenize(self, text: str) -> str:
        text = text.lower() if self.lowercase else text
        return self._moses.tokenize(text) if self._moses else text

    def split(self, tokenized: str) -> list[str]:
        words = tokenized.split()
        return self.segment.split(" ".join(words)) if self.segment else words

    def encode(self, text: str) -> list[str]:
        return self.split(self.tokenize(text))

    def encode_words(self, words: Sequence[str]) -> list[list[str]]:
        """Each word's pieces, as they are within a sentence."""
        return [self.encode(word) for word in words]

    def merge(self, pieces: Sequence[str]) -> str:
        return merge_pieces(pieces, self.word_starts)

    def spell(self, piece: str) -> str:
        """With the spaces that it brings, which it shows between two halves of a word."""
        return self.merge(["x" if self.word_starts else "x" + CONTINUES, piece, "x"])[1:-1]

    def detokenize(self, tokenized: str) -> str:
        return self._moses.detokenize(tokenized) if self._moses else tokenized

    def word_numbers(self, pieces: Sequence[str]) -> list[int]:
        return word_numbers(pieces, self.word_starts)

    def words(self, pieces: Sequence[str]) -> tuple[list[str], list[int]]:
        """The words that the pieces make, and each piece's word."""
        numbers = self.word_numbers(pieces)
        groups: list[list[str]] = [[] for _ in range(numbers[-1] + 1 if numbers else 0)]
        for piece, number in zip(pieces, numbers, strict=True):
            groups[number].append(piece)
        return [self.merge(group) for group in groups], numbers


class _Moses:
    """The dictionary shows which of Moses's options the training text had."""

    def __init__(self, language: str, symbols: Collection[str]) -> None:
        import sacremoses

        self._normalizer = sacremoses.MosesPunctNormalizer(language)
        self._tokenizer = sacremoses.MosesTokenizer(language)
        self._detokenizer = sacremoses.MosesDetokenizer(language)
        self._escape = any(re.search("&(apos|quot|amp)", symbol) for symbol in symbols)
        self._split_dashes = any(symbol.lstrip(WORD_START) == "@-@" for symbol in symbols)

    def tokenize(self, text: str) -> str:
        if _MOSES_TOKEN.search(text):  # it is tokenised already, and a second pass would escape the escapes
            return text
        text = self._normalizer.normalize(_MANY_DOTS.sub(r"\g<0> ", text))
        return " ".join(self._tokenizer.tokenize(text, aggressive_dash_splits=self._split_dashes, escape=self._escape))

    def detokenize(self, text: str) -> str:
        return str(self._detokenizer.detokenize(text.split()))
