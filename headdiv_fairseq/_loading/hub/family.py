"""What a family of hub models must say about itself. The defaults suit one that takes no language tags."""

import logging
import sys
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from ..._decoding.network import Network
from ..._errors import require
from ..._options.running import ModelSettings
from .. import standard
from ..subwords import Codec, Segmenter
from ..vocabulary import Vocabulary

logger = logging.getLogger("headdiv_fairseq")


@dataclass(frozen=True)
class Direction:
    """How one direction is asked for. A prompt goes between `before` and the sentence."""

    languages: tuple[str | None, str | None]
    start: tuple[int, ...]
    after: tuple[int, ...]
    before: tuple[int, ...] = ()
    prompt: str = ""


class Family:
    norm_first = False
    first_position = 0  # the row of the position table that the first token takes

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.config, self.generation, self.tokenizer = model.config, model.generation_config, tokenizer
        tokenizer.model_max_length = sys.maxsize  # we hold the limit, and it would warn of lines that we go on to split
        self.eos: int = tokenizer.eos_token_id or tokenizer.sep_token_id or self.config.eos_token_id

    @property
    def heads(self) -> int:
        return int(self.config.decoder_attention_heads)

    @property
    def max_positions(self) -> int:
        return min(int(self.config.max_position_embeddings), standard.MOST_POSITIONS)

    @property
    def start(self) -> tuple[int, ...]:
        """The model's own, with any first token that it forces."""
        begin = self.generation.decoder_start_token_id
        tokens = (self.config.decoder_start_token_id if begin is None else begin, self.generation.forced_bos_token_id)
        return tuple(token for token in tokens if token is not None) or (self.eos,)

    def mend(self, model: Any, name: str) -> None:
        """Some OPUS-MT repositories say that their weights are tied, and store an output layer that is not theirs."""
        if not self.config.tie_word_embeddings:
            return
        table = model.get_decoder().embed_tokens.weight
        require(
            not getattr(self.config, "share_encoder_decoder_embeddings", True)
            or torch.equal(table, model.get_encoder().embed_tokens.weight),
            f"{name} says that its embeddings are tied, but stores two that differ: convert it again",
        )
        model.get_output_embeddings().weight = table

    def direction(self, settings: ModelSettings) -> Direction:
        if settings.target_lang and settings.prompt is None:
            logger.warning("this model takes no language tag, so --target-lang only names the language: see --prompt")
        return Direction((settings.source_lang, settings.target_lang), self.start, (self.eos,))

    def directions(self, settings: ModelSettings) -> dict[str, list[str]]:
        return {}

    @cached_property
    def vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        vocabulary = self.vocabulary(self.tokenizer.get_vocab())
        return vocabulary, vocabulary

    def vocabulary(self, indices: dict[str, int]) -> Vocabulary:
        symbols = {index: symbol for symbol, index in indices.items()}
        special = {indices[token] for token in self.tokenizer.all_special_tokens if token in indices}
        unused, unk = set(range(max(symbols))) - set(symbols), indices[self.tokenizer.unk_token]
        control = frozenset((special | unused | {index for index in symbols if self.is_tag(symbols[index])}) - {unk})
        return Vocabulary([symbols.get(index, f"<unused {index}>") for index in range(max(symbols) + 1)], unk, control)

    def is_tag(self, symbol: str) -> bool:
        return False

    def codecs(self, has_prompt: bool) -> tuple[Codec, Codec]:
        codec = sentencepiece_codec(partial(self.tokenizer.tokenize, split_special_tokens=True))
        return codec, codec

    def prompt_ids(self, prompt: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(prompt.strip(), add_special_tokens=False))

    def freeze(self, model: Any, device: torch.device, precision: str) -> Network:
        named = {name.removeprefix("model."): tensor for name, tensor in model.state_dict().items()}
        if "lm_head.weight" in named:
            named["decoder.output_projection.weight"] = named["lm_head.weight"]
        if "final_logits_bias" in named:
            named["decoder.output_projection.bias"] = named["final_logits_bias"][0]
        config = self.config
        scale = config.d_model**0.5 if config.scale_embedding else 1.0
        shapes = (
            standard.Shape(heads, self.norm_first, config.activation_function, scale, self.positions(named, side))
            for side, heads in (("encoder", config.encoder_attention_heads), ("decoder", self.heads))
        )
        return standard.freeze(standard.Tensors(named, device, precision), *shapes)

    def positions(self, named: dict[str, Tensor], side: str) -> Tensor:
        return named[f"{side}.embed_positions.weight"][self.first_position :]

    def fairseq_sinusoids(self) -> Tensor:
        return standard.sinusoids(self.max_positions, self.config.d_model, self.config.pad_token_id + 1)


def sentencepiece_codec(split: Any) -> Codec:
    return Codec((), Segmenter(split, word_starts=True), "", moses=False, lowercase=False)
