"""The paper's architecture, and a small one for CPUs."""

from argparse import Namespace
from typing import Any

from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import TransformerModel, base_architecture

from .._plugin.attention import install_attention


@register_model("transformer_headdiv")
class HeadDivTransformerModel(TransformerModel):
    """A stock Transformer whose last encoder-decoder attention can sample heads."""

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> TransformerModel:
        model = super().build_model(args, task)
        install_attention(model)
        return model


@register_model_architecture("transformer_headdiv", "transformer_headdiv")
def paper_architecture(args: Namespace) -> None:
    _set_defaults(args, decoder_layers=2, share_decoder_input_output_embed=True)
    base_architecture(args)


@register_model_architecture("transformer_headdiv", "transformer_headdiv_small")
def small_architecture(args: Namespace) -> None:
    _set_defaults(args, encoder_layers=3, encoder_embed_dim=256, encoder_ffn_embed_dim=512)
    paper_architecture(args)


def _set_defaults(args: Namespace, **defaults: object) -> None:
    for name, value in defaults.items():
        setattr(args, name, getattr(args, name, value))
