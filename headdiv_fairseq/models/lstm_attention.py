"""fairseq's LSTM with a choice of the three attention scores of Luong et al. 2015 (arXiv 1508.04025)."""

from argparse import ArgumentParser, Namespace
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture
from fairseq.models.lstm import Linear, LSTMModel, base_architecture
from torch import Tensor, nn

from .._errors import require

SCORES = ("dot", "general", "concat")


@register_model("lstm_attention")
class LSTMAttentionModel(LSTMModel):
    """`general` is fairseq's own layer, so those weights load into `--arch lstm` too."""

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        LSTMModel.add_args(parser)
        parser.add_argument(
            "--attention-score",
            choices=SCORES,
            help="how decoder state h scores source state s: h.s, h.Ws (the default) or v.tanh(W[h;s])",
        )

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> LSTMModel:
        lstm_attention_architecture(args)
        require(args.attention_score in SCORES, f"--attention-score must be one of {', '.join(SCORES)}")
        model = super().build_model(args, task)
        decoder = model.decoder
        require(decoder.attention is not None, "--arch lstm_attention cannot run with --decoder-attention off")
        if args.attention_score == "dot":
            require(
                decoder.hidden_size == decoder.encoder_output_units,
                f"--attention-score dot needs a --decoder-hidden-size of {decoder.encoder_output_units}, "
                f"the width of the encoder's output, not {decoder.hidden_size}",
            )
            decoder.attention.input_proj = nn.Identity()
        elif args.attention_score == "concat":
            decoder.attention = ConcatAttention(decoder.hidden_size, decoder.encoder_output_units)
        return model


class ConcatAttention(nn.Module):
    """v . tanh(W [h; s]), the additive score of Bahdanau et al. 2015, in the place of fairseq's AttentionLayer."""

    def __init__(self, width: int, source_width: int) -> None:
        super().__init__()
        # W in two parts, so that h is multiplied once and not at every source position.
        self.input_proj = Linear(width, width, bias=False)
        self.source_proj = Linear(source_width, width, bias=False)
        self.score_proj = Linear(width, 1, bias=False)
        self.output_proj = Linear(source_width + width, width, bias=False)

    def forward(self, state: Tensor, source: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        """From [B, C], [S, B, C'] and [S, B] to the attentional state [B, C] and the weights [S, B]."""
        scores = self.score_proj(torch.tanh(self.input_proj(state) + self.source_proj(source))).squeeze(2)
        weights = scores.float().masked_fill(padding, -torch.inf).softmax(0).type_as(scores)
        context = (weights.unsqueeze(2) * source).sum(0)
        return torch.tanh(self.output_proj(torch.cat((context, state), 1))), weights


@register_model_architecture("lstm_attention", "lstm_attention")
def lstm_attention_architecture(args: Namespace) -> None:
    args.attention_score = getattr(args, "attention_score", "general")
    base_architecture(args)
