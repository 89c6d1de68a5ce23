"""M2M-100, NLLB, mBART and mBART-50, which take a tag for each language."""

import re
from functools import cached_property

from torch import Tensor

from ..._language.codes import choose_language
from ..._options.running import ModelSettings
from ..vocabulary import Vocabulary
from .family import Direction, Family

_TAG = re.compile(r"[a-z]{2,3}_[A-Z]\w+")


class _Tagged(Family):
    norm_first = True

    @cached_property
    def tags(self) -> dict[str, int]:
        found = self._tag_symbols.items()
        return {symbol.strip("_"): index for symbol, index in found if index < self.config.vocab_size}

    @cached_property
    def _tag_symbols(self) -> dict[str, int]:
        tokenizer = self.tokenizer
        if hasattr(tokenizer, "lang_token_to_id"):  # M2M-100's lie beyond its vocabulary
            return dict(tokenizer.lang_token_to_id)
        found = {symbol: index for symbol, index in tokenizer.get_vocab().items() if _TAG.fullmatch(symbol)}
        if found or type(tokenizer).__name__ != "NllbTokenizer":
            return found
        # transformers drops NLLB's tags when it reads a sentencepiece model alone. They follow its pieces.
        from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

        found = {code: index for index, code in enumerate(FAIRSEQ_LANGUAGE_CODES, tokenizer.vocab_size)}
        return found if max(found.values()) < self.config.vocab_size else {}

    @cached_property
    def vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        indices = self.tokenizer.get_vocab() | self._tag_symbols
        vocabulary = self.vocabulary(indices).with_tags(
            symbol for symbol in indices if indices[symbol] in self._tag_ids
        )
        return vocabulary, vocabulary

    def direction(self, settings: ModelSettings) -> Direction:
        if not self.tags:
            return super().direction(settings)
        source = choose_language(settings.source_lang, self.tags, "--source-lang")
        target = choose_language(settings.target_lang or self._own_target, self.tags, "--target-lang")
        source_tag, target_tag = self.tags[source], self.tags[target]
        if self.tokenizer.prefix_tokens:
            return Direction((source, target), (self.eos, target_tag), (self.eos,), before=(source_tag,))
        # The first mBART puts the source's tag last, and starts from the target's.
        start = (target_tag,) if self.config.model_type == "mbart" else (self.eos, target_tag)
        return Direction((source, target), start, (self.eos, source_tag))

    def directions(self, settings: ModelSettings) -> dict[str, list[str]]:
        targets = sorted(self.tags, key=lambda code: code != self._own_target)
        return dict.fromkeys(self.tags, targets)

    @property
    def _own_target(self) -> str | None:
        """A model that was tuned for one target names it as its first token."""
        return next((code for code, index in self.tags.items() if index in self.start), None)

    @cached_property
    def _tag_ids(self) -> set[int]:
        return set(self.tags.values())


class M2M100(_Tagged):
    """NLLB too."""

    def positions(self, named: dict[str, Tensor], side: str) -> Tensor:
        return self.fairseq_sinusoids()


class MBart(_Tagged):
    first_position = 2
