"""Turn a stock fairseq Transformer decoder into the tuned path's frozen weights."""

import torch
import torch.nn.functional as F
from fairseq.models import BaseFairseqModel
from fairseq.models.transformer import TransformerDecoder, TransformerDecoderBase, TransformerModelBase
from fairseq.modules import MultiheadAttention
from fairseq.modules.transformer_layer import TransformerDecoderLayer, TransformerDecoderLayerBase
from torch import Tensor, nn

from ..._decoding.linear import Projection, Transform, prepare
from ..._decoding.step import Decoder, Layer
from ..._plugin.attention import HeadSamplingAttention

_NORMFORMER_PARTS = ("attn_ln", "c_attn", "ffn_layernorm", "w_resid")


def uncovered_part(model: BaseFairseqModel) -> str | None:
    """What the tuned path lacks for this model. Exact types only: a subclass may compute anything."""
    decoder = getattr(model, "decoder", None)
    if decoder is None or type(decoder) not in (TransformerDecoder, TransformerDecoderBase):
        return f"a {type(decoder or model).__name__}"
    if type(model).get_normalized_probs is not TransformerModelBase.get_normalized_probs:
        return f"a {type(model).__name__}"
    if decoder.adaptive_softmax is not None or type(decoder.embed_tokens) is not nn.Embedding:
        return "adaptive softmax or input"
    if decoder.cross_self_attention:
        return "--cross-self-attention"
    if any(getattr(module, "apply_during_inference", False) for module in model.modules()):
        return "--retain-dropout"
    for layer in decoder.layers:
        if type(layer) not in (TransformerDecoderLayer, TransformerDecoderLayerBase):
            return f"a {type(layer).__name__}"
        if any(getattr(layer, part, None) is not None for part in _NORMFORMER_PARTS):
            return "NormFormer layers"
        for attention in (layer.self_attn, layer.encoder_attn):
            if type(attention) not in (MultiheadAttention, HeadSamplingAttention) or attention.bias_k is not None:
                return "this kind of attention"
        if type(layer.fc1) is not nn.Linear:
            return "quantised layers"
    return None


def freeze_decoder(decoder: TransformerDecoderBase, max_len: int, int8: bool) -> Decoder:
    def chain(*modules: nn.Module | None) -> Transform:
        return nn.Sequential(*(module for module in modules if module is not None))

    project_in = chain(decoder.quant_noise, decoder.project_in_dim)
    positions = None
    if decoder.embed_positions is not None:
        any_tokens = torch.full((1, max_len), decoder.padding_idx + 1, device=decoder.embed_tokens.weight.device)
        positions = decoder.embed_positions(any_tokens)[0]
    return Decoder(
        embed=lambda tokens: project_in(decoder.embed_tokens(tokens).mul_(decoder.embed_scale)),
        positions=positions,
        embed_norm=chain(decoder.layernorm_embedding),
        layers=[_freeze_layer(layer, int8) for layer in decoder.layers],
        final=chain(decoder.layer_norm, decoder.project_out_dim),
        project=prepare(decoder.output_projection.weight, decoder.output_projection.bias, int8),
        heads=decoder.layers[-1].encoder_attn.num_heads,
        vocabulary=len(decoder.output_projection.weight),
        norm_first=decoder.layers[0].normalize_before,
    )


def _freeze_layer(layer: TransformerDecoderLayerBase, int8: bool) -> Layer:
    def fuse(*linears: nn.Linear, first_scale: float = 1.0) -> Projection:
        def join(parts: list[Tensor]) -> Tensor:
            return torch.cat([parts[0] * first_scale, *parts[1:]])

        return prepare(join([each.weight for each in linears]), join([each.bias for each in linears]), int8)

    own, source = layer.self_attn, layer.encoder_attn
    return Layer(
        self_norm=layer.self_attn_layer_norm,
        self_qkv=fuse(own.q_proj, own.k_proj, own.v_proj, first_scale=own.scaling),
        self_out=fuse(own.out_proj),
        source_norm=layer.encoder_attn_layer_norm,
        source_query=fuse(source.q_proj, first_scale=source.scaling),
        source_kv=fuse(source.k_proj, source.v_proj),
        source_out=fuse(source.out_proj),
        feed_norm=layer.final_layer_norm,
        feed_in=fuse(layer.fc1),
        activation=torch.relu_ if layer.activation_fn is F.relu else layer.activation_fn,
        feed_out=fuse(layer.fc2),
    )
