"""Recognise a stock Transformer by its tensors. A checkpoint of one is frozen without building fairseq's model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from torch import Tensor

from ..standard import ACTIVATIONS, MOST_POSITIONS, Shape, sinusoids
from ..vocabulary import PAD
from .stored import Stored

_ARCHITECTURE = re.compile(
    r"transformer(_tiny|_iwslt_de_en|_wmt_en_de(_big(_t2t)?)?|_vaswani_wmt_en_(de|fr)_big|_headdiv(_small)?)?"
)
_WEIGHT = re.compile(
    r"(en|de)coder\.(version|embed_positions\._float_tensor"
    r"|(embed_tokens|embed_positions|output_projection|project_(in|out)_dim)\.weight"
    r"|(layernorm_embedding|layer_norm|layers\.\d+\.(fc[12]|final_layer_norm"
    r"|(self|encoder)_attn(_layer_norm|\.(q|k|v|out)_proj)))\.(weight|bias)"
    r"|layers\.\d+\.\w+_(weight|bias))"  # fairseq 0.12.2's copies, for its fused encoder layer
)
_EXTRAS = {
    r"adaptive_softmax|embed_tokens\.": "adaptive softmax or input",
    "attn_ln|c_attn|ffn_layernorm|w_resid": "NormFormer layers",
    "quant_noise|centroids": "quantised layers",
}
_UNUSUAL = ("cross_self_attention", "encoder_layers_to_keep", "decoder_layers_to_keep", "quant_noise_scalar")
_NEEDED = {
    **{f"{side}_attention_heads": int for side in ("encoder", "decoder")},
    **{f"{side}_normalize_before": bool for side in ("encoder", "decoder")},
    **{f"max_{side}_positions": int for side in ("source", "target")},
    "no_token_positional_embeddings": bool,
}


@dataclass(frozen=True)
class Described:
    encoder: Shape
    decoder: Shape
    max_positions: tuple[int, int]


def extra_part(names: Iterable[str]) -> str | None:
    """What these tensors have that the tuned path does not know."""
    for name in names:
        if not _WEIGHT.fullmatch(name):
            return next((part for pattern, part in _EXTRAS.items() if re.search(pattern, name)), f"the tensor {name}")
    return None


def positions(tensors: Mapping[str, Tensor], side: str, limit: int, are_used: bool) -> Tensor | None:
    """[positions, D], learned or computed."""
    if (learned := tensors.get(f"{side}.embed_positions.weight")) is not None:
        return learned[PAD + 1 :]
    return sinusoids(limit, len(tensors[f"{side}.layers.0.fc2.bias"]), PAD + 1) if are_used else None


def describe(stored: Stored) -> Described | None:
    """None for anything old, unusual or in doubt, which fairseq's own code must build."""
    settings, tensors = stored.section("model"), stored.tensors
    needed = [f"{side}.{name}" for side in ("encoder", "decoder") for name in ("version", "layers.0.fc2.bias")]
    if not (
        _ARCHITECTURE.fullmatch(str(stored.kind("model", "arch")))
        and all(isinstance(settings.get(name), kind) for name, kind in _NEEDED.items())
        and str(settings.get("activation_fn")) in ACTIVATIONS
        and not any(map(settings.get, _UNUSUAL))
        and not extra_part(tensors)
        and all(name in tensors for name in (*needed, "decoder.output_projection.weight"))
        and all(tensors[f"{side}.version"].tolist() == [3] for side in ("encoder", "decoder"))
        and all(
            sum(bool(re.fullmatch(side + r"\.layers\.\d+\.fc1\.weight", name)) for name in tensors)
            == settings.get(f"{side}_layers")
            for side in ("encoder", "decoder")
        )
    ):
        return None
    shapes, limits = [], []
    for side, role in (("encoder", "source"), ("decoder", "target")):
        width, limit = len(tensors[f"{side}.layers.0.fc2.bias"]), min(settings[f"max_{role}_positions"], MOST_POSITIONS)
        table = positions(tensors, side, limit, not settings["no_token_positional_embeddings"])
        scale = 1.0 if settings.get("no_scale_embedding") else width**0.5
        heads, norm_first = settings[f"{side}_attention_heads"], settings[f"{side}_normalize_before"]
        shapes.append(Shape(heads, norm_first, str(settings["activation_fn"]), scale, table))
        limits.append(limit if table is None else min(limit, len(table)))
    return Described(shapes[0], shapes[1], (limits[0], limits[1]))
