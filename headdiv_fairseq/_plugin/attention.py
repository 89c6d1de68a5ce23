"""The encoder-decoder attention that applies Algorithm 1 inside a fairseq model."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.modules import MultiheadAttention
from torch import Tensor, nn

from .._decoding.algorithm import choose_heads, copy_heads
from .._loading.fairseq_models.freeze import last_attention

STATE_KEY = "headdiv.draw"


@dataclass
class StepDraw:
    """One step's request, which travels in fairseq's incremental state so that the model holds none."""

    k: int
    drawn: Tensor  # [N]
    focus: range | None = None  # the only source positions that may be attended to
    chosen: Tensor | None = None  # [N], filled in by the attention


class HeadSamplingAttention(MultiheadAttention):
    """Stock parameters, and stock behaviour unless the incremental state holds a draw."""

    computes_as_stock = True

    def forward(
        self,
        query: Tensor,
        key: Tensor | None,
        value: Tensor | None,
        key_padding_mask: Tensor | None = None,
        incremental_state: dict[str, Any] | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> tuple[Tensor, Tensor | None]:
        inputs = (query, key, value, key_padding_mask, incremental_state, *args)
        draw = incremental_state.get(STATE_KEY) if incremental_state else None
        if draw is None:
            return super().forward(*inputs, **kwargs)
        scores, values = super().forward(*inputs, **kwargs, before_softmax=True)
        rows, length = query.size(1), scores.size(-1)
        if draw.focus is not None:
            scores[:, :, : draw.focus.start] = scores[:, :, draw.focus.stop :] = -math.inf
        weights = scores.view(rows, self.num_heads, length).float().softmax(-1)  # [N, H, S]
        draw.chosen = choose_heads(weights, draw.drawn, draw.k)
        weights = copy_heads(weights, draw.chosen)

        # After `set_beam_size`, the hypotheses of a beam share one row of values.
        values = values.view(-1, self.num_heads, length, self.head_dim)
        shares = self.dropout_module(weights.type_as(values)).view(len(values), -1, self.num_heads, length)
        mixed = torch.einsum("gwhs,ghsd->gwhd", shares, values).reshape(1, rows, -1)
        by_head = weights.transpose(0, 1)[:, :, None]  # [H, N, 1, S]
        return self.out_proj(mixed), by_head if kwargs.get("need_head_weights") else by_head.mean(0)


def install_attention(model: nn.Module) -> None:
    """Changing the class keeps the parameters, their names and the random state exactly as they were."""
    attention = last_attention(model)
    if attention is not None:
        attention.__class__ = HeadSamplingAttention
