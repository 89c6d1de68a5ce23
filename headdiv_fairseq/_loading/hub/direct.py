"""Read a T5 that is already on disk without importing transformers, which takes longer than all the rest.

Anything unusual gives None, and is left to transformers and its checks.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from torch import Tensor

from .fetch import Fetched
from .location import Location

_WEIGHTS, _TOKENIZER = "model.safetensors", "tokenizer.json"
_DEFAULTS = {"relative_attention_max_distance": 128, "layer_norm_epsilon": 1e-6, "feed_forward_proj": "relu"}
_TOKENS = {"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
_OF_A_SIDE = "{}.final_layer_norm.weight", "{}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
_IN_A_BLOCK = re.compile(r"(\w+)\.block\.\d+\.layer\.\d\.(?:layer_norm|\w+\.(?:[qkvo]|w[io]|wi_[01]))\.weight")
_OUTSIDE = re.compile(
    r"(?:shared|lm_head|\w+\.(?:final_layer_norm|embed_tokens)|[\w.]+relative_attention_bias)\.weight"
)


@dataclass(frozen=True)
class _Model:
    """What a `Family` asks of transformers' model."""

    config: SimpleNamespace
    generation_config: SimpleNamespace
    named: dict[str, Tensor]

    def state_dict(self) -> dict[str, Tensor]:
        return self.named

    def get_input_embeddings(self) -> SimpleNamespace:
        return SimpleNamespace(weight=self.named["shared.weight"])

    def get_output_embeddings(self) -> SimpleNamespace:
        return SimpleNamespace(weight=self.named["lm_head.weight"])


class _Tokenizer:
    """And of its tokenizer."""

    eos_token, unk_token, pad_token = _TOKENS.values()

    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer, pre_tokenizers

        self._inner = inner = Tokenizer.from_file(str(path))
        # transformers splits so for every T5, whatever the file says.
        inner.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
        inner.encode_special_tokens = True  # which makes them ordinary text
        inner.no_padding()
        inner.no_truncation()
        self.all_special_tokens = [each.content for each in inner.get_added_tokens_decoder().values() if each.special]
        self.eos_token_id = inner.token_to_id(self.eos_token)
        self.is_usual = type(inner.model).__name__ == "Unigram" and set(_TOKENS.values()) <= set(
            self.all_special_tokens
        )

    def get_vocab(self) -> dict[str, int]:
        return dict(self._inner.get_vocab())

    def tokenize(self, text: str, split_special_tokens: bool) -> list[str]:
        return list(self._inner.encode(text, add_special_tokens=False).tokens)

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        """For a prompt, which is read before any text, and in which a special token is meant as one."""
        whole = "|".join(map(re.escape, self.all_special_tokens))
        return [
            each
            for at, part in enumerate(re.split(f"({whole})", text))
            for each in (
                [self._inner.token_to_id(part) or 0]
                if at % 2
                else self._inner.encode(part, add_special_tokens=False).ids
            )
        ]


def read_t5(location: Location) -> Fetched | None:
    folder = location.folder
    if location.config["model_type"] != "t5" or not all((folder / each).is_file() for each in (_WEIGHTS, _TOKENIZER)):
        return None
    try:
        from safetensors.torch import load_file

        config, named = _config(location.config), load_file(folder / _WEIGHTS)
        tokenizer, about = _Tokenizer(folder / _TOKENIZER), _json(folder / "tokenizer_config.json")
        is_usual = tokenizer.is_usual and all(about.get(name, token) == token for name, token in _TOKENS.items())
        if not (is_usual and about.get("tokenizer_class", "T5").startswith("T5") and _fits(named, config)):
            return None
        shared = named["shared.weight"]
        named |= dict.fromkeys(("encoder.embed_tokens.weight", "decoder.embed_tokens.weight"), shared)
        named = {"lm_head.weight": shared} | named
        unset = dict.fromkeys(("decoder_start_token_id", "forced_bos_token_id"))
        generation = SimpleNamespace(**unset | _json(folder / "generation_config.json"))
    except Exception:  # each format's own
        return None
    return Fetched(_Model(config, generation, named), tokenizer, location.commit)


def _config(stored: dict[str, Any]) -> SimpleNamespace:
    config = SimpleNamespace(**_DEFAULTS | stored)
    config.num_decoder_layers = stored.get("num_decoder_layers") or config.num_layers
    config.is_gated_act = config.feed_forward_proj.startswith("gated-")
    config.dense_act_fn = config.feed_forward_proj.replace("gated-gelu", "gelu_new").removeprefix("gated-")
    config.scale_decoder_outputs = stored.get("scale_decoder_outputs", stored.get("tie_word_embeddings") is not False)
    config.decoder_start_token_id = stored["decoder_start_token_id"]
    return config


def _fits(named: dict[str, Tensor], config: SimpleNamespace) -> bool:
    """Whether these are the configuration's weights, and no others."""
    counts = Counter(found[1] for name in named if (found := _IN_A_BLOCK.fullmatch(name)))
    first = "encoder.block.0.layer.{}.weight"
    return (
        counts
        == {
            "encoder": config.num_layers * (8 + config.is_gated_act),
            "decoder": config.num_decoder_layers * (13 + config.is_gated_act),
        }
        and sum(bool(_OUTSIDE.fullmatch(name)) for name in named) == len(named) - counts.total()
        and all(each.format(side) in named for each in _OF_A_SIDE for side in counts)
        and named["shared.weight"].shape == (config.vocab_size, config.d_model)
        and len(named[first.format("0.SelfAttention.q")]) == config.num_heads * config.d_kv
        and named[first.format("1.DenseReluDense.wo")].size(1) == config.d_ff
        and (config.scale_decoder_outputs or "lm_head.weight" in named)
        and not any("embed_tokens" in name and not each.equal(named["shared.weight"]) for name, each in named.items())
    )


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}
