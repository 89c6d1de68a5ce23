"""FSMT, which is fairseq's WMT19 models: Moses and BPE, with a vocabulary for each side."""

from functools import cached_property
from typing import Any

from torch import Tensor

from ..._language.codes import choose_language
from ..._language.pieces import CONTINUES
from ..._options.running import ModelSettings
from ..subwords import Codec, Segmenter
from ..vocabulary import Vocabulary
from .family import Direction, Family

_WORD_END = "</w>"


class Fsmt(Family):
    def direction(self, settings: ModelSettings) -> Direction:
        source = choose_language(settings.source_lang, [self.tokenizer.src_lang], "--source-lang")
        target = choose_language(settings.target_lang, [self.tokenizer.tgt_lang], "--target-lang")
        return Direction((source, target), self.start, (self.eos,))

    @cached_property
    def vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        special = set(self.tokenizer.all_special_tokens)

        def respelt(pairs: Any) -> Vocabulary:
            return self.vocabulary({each if each in special else _as_in_fairseq(each): index for each, index in pairs})

        return respelt(self.tokenizer.encoder.items()), respelt(pair[::-1] for pair in self.tokenizer.decoder.items())

    def codecs(self, has_prompt: bool) -> tuple[Codec, Codec]:
        return _MosesCodec(self.tokenizer, self.tokenizer.src_lang), _MosesCodec(
            self.tokenizer, self.tokenizer.tgt_lang
        )

    def positions(self, named: dict[str, Tensor], side: str) -> Tensor:
        return self.fairseq_sinusoids()


class _MosesCodec(Codec):
    """The tokenizer's own steps, which it would only ever take in the source's language."""

    def __init__(self, tokenizer: Any, language: str) -> None:
        def split(text: str) -> list[str]:
            return [_as_in_fairseq(piece) for word in text.split() for piece in tokenizer.bpe(word).split(" ")]

        super().__init__(
            (), Segmenter(split, word_starts=False), language, moses=False, lowercase=tokenizer.do_lower_case
        )
        self._tokenizer, self._language = tokenizer, language

    def tokenize(self, text: str) -> str:
        text = self._tokenizer.moses_pipeline(super().tokenize(text), lang=self._language)
        return " ".join(self._tokenizer.moses_tokenize(text, lang=self._language))

    def detokenize(self, tokenized: str) -> str:
        return str(self._tokenizer.moses_detokenize(tokenized.split(), self._language))


def _as_in_fairseq(piece: str) -> str:
    return piece.removesuffix(_WORD_END) if piece.endswith(_WORD_END) else piece + CONTINUES
