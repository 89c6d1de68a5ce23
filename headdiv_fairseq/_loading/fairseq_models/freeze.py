"""What a fairseq model object is made of, and its frozen form if it is a stock Transformer."""

from typing import Any

import torch
import torch.nn.functional as F
from fairseq import modules, utils
from fairseq.models import transformer
from fairseq.modules import MultiheadAttention, transformer_layer
from torch import nn

from ..._decoding.network import Network
from ..checkpoints import stock
from ..standard import MOST_POSITIONS, Shape, Tensors, freeze

_ACTIVATIONS = {F.relu: "relu", modules.gelu: "gelu", modules.gelu_accurate: "gelu_accurate", torch.tanh: "tanh"}
_ACTIVATIONS[getattr(utils, "relu_squared", None)] = "relu_squared"
_STOCK = {
    getattr(module, f"Transformer{side}{name}")
    for side in ("Encoder", "Decoder")
    for module, name in (
        (transformer, ""),
        (transformer, "Base"),
        (transformer_layer, "Layer"),
        (transformer_layer, "LayerBase"),
    )
}


def last_attention(model: nn.Module) -> MultiheadAttention | None:
    """The last decoder layer's encoder-decoder attention, if it is one that can be sampled."""
    layers = getattr(getattr(model, "decoder", None), "layers", None)
    attention = getattr(layers[-1], "encoder_attn", None) if isinstance(layers, nn.ModuleList) and layers else None
    return attention if _is_stock_attention(attention) else None


def head_count(models: list[nn.Module]) -> int | None:
    """The heads that every model has, or None if one has no multi-head attention."""
    counts = [getattr(last_attention(model), "num_heads", 0) for model in models]
    return min(counts) or None


def max_positions(model: Any) -> tuple[int, int]:
    return min(int(model.encoder.max_positions()), MOST_POSITIONS), min(
        int(model.max_decoder_positions()), MOST_POSITIONS
    )


def uncovered_part(model: Any) -> str | None:
    """What the tuned path lacks for this model. Exact types only: a subclass may compute anything."""
    coders: list[Any] = [getattr(model, name, model) for name in ("decoder", "encoder")]
    for coder in coders:
        if type(coder) not in _STOCK or not coder.layers:
            return f"a {type(coder).__name__}"
    if type(model).get_normalized_probs is not transformer.TransformerModelBase.get_normalized_probs:
        return f"a {type(model).__name__}"
    if part := stock.extra_part(name for name in model.state_dict() if name.startswith(("encoder.", "decoder."))):
        return part
    if any(type(each.embed_tokens) is not nn.Embedding for each in coders):
        return "this kind of embedding"
    if model.decoder.cross_self_attention:
        return "--cross-self-attention"
    if any(getattr(module, "apply_during_inference", False) for module in model.modules()):
        return "--retain-dropout"
    return next(filter(None, (_uncovered_in(layer) for coder in coders for layer in coder.layers)), None)


def freeze_model(model: Any, device: torch.device, precision: str) -> Network:
    tensors, shapes = model.state_dict(), []
    for side, limit in zip(("encoder", "decoder"), max_positions(model), strict=True):
        coder = getattr(model, side)
        layer, table = coder.layers[0], stock.positions(tensors, side, limit, coder.embed_positions is not None)
        activation = _ACTIVATIONS[layer.activation_fn]
        shapes.append(Shape(layer.self_attn.num_heads, layer.normalize_before, activation, coder.embed_scale, table))
    return freeze(Tensors(tensors, device, precision), *shapes)


def _uncovered_in(layer: Any) -> str | None:
    if type(layer) not in _STOCK:
        return f"a {type(layer).__name__}"
    for attention in (layer.self_attn, getattr(layer, "encoder_attn", layer.self_attn)):
        if not _is_stock_attention(attention):
            return "this kind of attention"
    if type(layer.fc1) is not nn.Linear:
        return "quantised layers"
    return None if layer.activation_fn in _ACTIVATIONS else "this activation"


def _is_stock_attention(attention: object) -> bool:
    """The plugin's subclass says of itself that it computes the same."""
    return type(attention) is MultiheadAttention or vars(type(attention)).get("computes_as_stock", False)
