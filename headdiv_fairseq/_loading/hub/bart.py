"""BART, whose subwords are made of bytes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from ..._options.running import ModelSettings
from ..subwords import Codec, Segmenter
from .family import Direction, Family

_SPACE = "\u0120"  # how its tokenizer spells one


class Bart(Family):
    first_position = 2

    def direction(self, settings: ModelSettings) -> Direction:
        return replace(super().direction(settings), before=(self.tokenizer.bos_token_id,))

    def codecs(self, has_prompt: bool) -> tuple[Codec, Codec]:
        return _ByteCodec(self.tokenizer, " " * has_prompt), _ByteCodec(self.tokenizer, "")


class _ByteCodec(Codec):
    def __init__(self, tokenizer: Any, lead: str) -> None:
        """lead: the space between a prompt and the sentence, which belongs to its first word."""
        segmenter = Segmenter(lambda text: tokenizer.tokenize(text and lead + text, split_special_tokens=True), True)
        super().__init__((), segmenter, "", moses=False, lowercase=False)
        self._tokenizer = tokenizer

    def encode_words(self, words: Sequence[str]) -> list[list[str]]:
        later = (self._tokenizer.tokenize(f" {word}", split_special_tokens=True) for word in words[1:])
        return [*map(self.encode, words[:1]), *later]

    def merge(self, pieces: Sequence[str]) -> str:
        return " ".join(self._tokenizer.convert_tokens_to_string(list(pieces)).split())

    def word_numbers(self, pieces: Sequence[str]) -> list[int]:
        return list(accumulate(int(index > 0 and piece.startswith(_SPACE)) for index, piece in enumerate(pieces)))
